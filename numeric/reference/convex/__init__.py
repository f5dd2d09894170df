"""The minimum of a convex function of a few unknowns, in some four hundred digits."""
