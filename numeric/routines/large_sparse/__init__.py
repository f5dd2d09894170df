"""Sparse problems that Cholesky cannot solve, with too many unknowns for a dense triangle."""
