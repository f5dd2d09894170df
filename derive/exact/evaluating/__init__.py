"""The value of a term and the truth of a statement, where sizes and symbols have values."""
