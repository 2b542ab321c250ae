"""The whole-body solver and the queries that a step repeats, compiled with numba. Blender never imports it."""
