"""Derivations and verdicts as prose and typeset mathematics, for Jupyter and for lessons."""
