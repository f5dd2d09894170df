"""What the words of a document say about its formulas."""
