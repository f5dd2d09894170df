"""Files become prose and formulas. Every token remembers where it was written."""
