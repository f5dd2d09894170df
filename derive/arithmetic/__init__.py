"""Matrices of rationals, of balls and of dual numbers. It knows nothing of terms."""
