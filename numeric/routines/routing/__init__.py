"""The choices in a least-squares solve: primal or dual, which factorisation, and how many targets at once."""
