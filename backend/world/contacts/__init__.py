"""Blows: where a swing touches, what that does to both fighters, and where to stand for it to land."""
