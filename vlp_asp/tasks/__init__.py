"""Folders, manifests and images."""
