"""Generated from the derivations in derive/library by `python -m derive.library`. Edit those, not these."""
