"""A rule, its file, and applying it to images and collections."""
