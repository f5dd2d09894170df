"""The form of an objective that the methods take: no index sums, and no densities."""
