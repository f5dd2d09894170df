"""From a claim to a verdict. It searches for certificates and counterexamples, and is never trusted."""
