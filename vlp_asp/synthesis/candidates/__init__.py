"""The sources of the tests that a rule can use."""
