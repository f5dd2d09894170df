"""From an objective to the steps that solve it, each proposed and then decided like any claim."""
