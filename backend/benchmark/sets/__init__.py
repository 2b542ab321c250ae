"""Trials in built sets: routes, fights among walls, a moving deck, and props."""
