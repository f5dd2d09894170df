"""The chain that a textbook would print for a proved claim. The kernel checks each line, so the search needs no trust."""
