"""Counterexamples: found, made small, and carried to the sizes that were written."""
