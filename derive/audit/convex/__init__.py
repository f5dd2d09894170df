"""Objectives with losses, kinks or inequalities, which no one linear solve settles."""
