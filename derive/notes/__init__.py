"""Checking documents: files become formulas in their prose, formulas become statements, statements get verdicts."""
