"""Marking a student's written work against a derivation."""
