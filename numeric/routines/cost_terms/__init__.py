"""The summands of a least-squares objective, dense or sparse, and their weights."""
