"""Bounds and reductions in NumPy, which leave clingo a small problem."""
