"""Listing, the method of the paper: the model writes the vocabulary and the scenes as lists."""
