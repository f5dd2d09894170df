"""How `piecewise_minimum` is found: a proposal in float64, then exact solves and a check of the conditions."""
