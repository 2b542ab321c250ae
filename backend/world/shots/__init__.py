"""Cameras, light and looks: what a painter is given."""
