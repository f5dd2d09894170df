"""Each line of a document, and what is known where it stands."""
