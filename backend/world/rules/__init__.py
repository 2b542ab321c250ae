"""Limits on a root's motion, and a ground collider on joint positions for the teachers."""
