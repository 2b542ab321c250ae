"""Crowds in a scene: their list, their looks, and the armatures that play their extras."""
