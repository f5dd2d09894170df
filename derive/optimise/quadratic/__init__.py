"""The method for unknowns that enter quadratically, under linear constraints."""
