"""Proposes the steps of an optimisation, in the form a person would write them. Nothing here is trusted."""
