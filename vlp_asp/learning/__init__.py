"""`solve` and `check`: the loop from a task to a rule, and its options."""
