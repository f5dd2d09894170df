"""Sizes and values that meet some hypotheses."""
