"""Blender's share of training and importing packs."""
