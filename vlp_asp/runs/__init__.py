"""The run folder, and the solution that it holds."""
