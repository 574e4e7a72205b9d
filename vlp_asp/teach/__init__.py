"""From an unsorted pile to a sorted one: the loop as an API, and the local page that calls it."""
