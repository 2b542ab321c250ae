"""Trains one body, whose networks then meet any other."""
