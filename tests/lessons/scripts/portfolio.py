"""One call, with no prose, no steps and no slip of its own."""

import derive

d = derive.minimize("w' Sigma w", over="w", given=["Sigma: n x n", r"Sigma \succ 0"], subject_to=["1'w = 1"])
