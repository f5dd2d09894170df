"""From a syntax tree to terms: a survey of the names, a search for shapes that fit, then the terms."""
