"""What every route shares: the stacked problem, its exact rescaling, and iterative refinement."""
