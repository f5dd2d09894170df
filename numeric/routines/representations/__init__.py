"""Other ways to hold numbers: a caller's containers, and floats with simulated rounding errors."""
