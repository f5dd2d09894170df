"""From text to a syntax tree: characters, tokens, then recursive descent."""
