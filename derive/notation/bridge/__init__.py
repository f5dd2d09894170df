"""SymPy in and out. This package alone imports SymPy."""
