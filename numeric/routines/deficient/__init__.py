"""Problems that are singular to working precision, by low rank or by rows of very unlike size."""
