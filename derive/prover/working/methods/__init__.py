"""One file for each kind of claim, or for each way to make one easier."""
