"""The record of a derivation: its symbols, its checked steps and its exports."""
