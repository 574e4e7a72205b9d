"""The terminal and HTML output, from plain data."""
