"""The text that clingo gets, running it, and decoding its answer."""
