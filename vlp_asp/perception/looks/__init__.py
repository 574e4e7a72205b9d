"""Looks: how much an image resembles words, by a model that embeds both."""
