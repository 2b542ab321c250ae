"""Vectors, rotations and axes, for any number of rows at once."""
