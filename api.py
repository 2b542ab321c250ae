"""Simulating fights without Blender. docs/scripting.md describes it."""
