"""From pixels to facts. `Perceiver` is the one way in; models are loaded only for answers that are not in the cache."""
