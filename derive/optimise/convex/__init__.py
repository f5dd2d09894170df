"""Convex objectives beyond quadratics: smooth losses, functions in pieces, and linear inequalities."""
