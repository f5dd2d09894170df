"""The library's derivation scripts, one a file, and the running of anyone's script."""

from derive.library._scripts import load, load_all, names, path_of, summary

__all__ = ["load", "load_all", "names", "path_of", "summary"]
