"""The method for a matrix unknown that is multiplied from both sides."""
