"""Plans flight on wings: the curve through fly keys, and the course along it on each step."""
