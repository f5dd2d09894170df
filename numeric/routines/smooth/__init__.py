"""Newton's method for squares plus smooth convex losses: its terms, its steps, and whether there is a minimum."""
