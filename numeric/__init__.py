"""Least-squares solvers, generated from checked derivations."""
