"""What changes a term by a fact, and the search for a chain of such moves."""
