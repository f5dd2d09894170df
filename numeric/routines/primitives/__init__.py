"""Arithmetic on dense and sparse arrays, in float64 and in two or three words."""
