"""Factorisations of one matrix, which know nothing of the problem that it came from."""
