"""The ways to run a vision-language model, and the cache in front of them."""
