"""Turning public data sets, in their own layouts, into tasks."""
