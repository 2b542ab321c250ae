"""Readers of terrain files."""
