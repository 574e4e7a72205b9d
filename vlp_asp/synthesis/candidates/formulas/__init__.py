"""Tests with variables. They are too many to list, so they are grown condition by condition, within a bound."""
