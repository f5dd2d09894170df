"""The chain that a textbook would print for a proved claim. The kernel checks each line, so none of it is trusted."""
