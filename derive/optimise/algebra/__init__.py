"""Algebra that keeps a formula as it was written. It only proposes, and is never trusted."""
