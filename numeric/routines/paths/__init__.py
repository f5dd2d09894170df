"""The parts of the iterations and paths: active sets for the lasso, and leave-one-out errors for ridge."""
