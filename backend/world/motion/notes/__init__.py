"""A director's notes inside the loop."""
