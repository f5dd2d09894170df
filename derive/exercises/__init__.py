"""Exercises that are made from a derivation's steps, and the marking of answers. See docs/exercises.md."""
