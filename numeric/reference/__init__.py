"""Independent solves to hold the solvers against: `rational` and `lasso` are exact, and `svd` is in floating point."""
