"""Deciding claims, and building checked derivations from them."""
