"""Hand-written numerical building blocks. A standalone solver carries the source of those that it reaches."""
