"""One model of a verdict, a step and a derivation, in `account`, and its terminal, JSON and Markdown forms."""
