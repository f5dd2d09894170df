"""Least squares in a matrix that is multiplied from both sides."""
