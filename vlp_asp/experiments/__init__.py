"""The experiments of the paper, on any tasks and any model: a plan of cells, the methods, and a report."""
