"""Terms as people write them, in Unicode and in LaTeX."""
