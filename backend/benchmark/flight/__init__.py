"""Trials of flight on wings: random paths with fly keys, and fights in the air."""
