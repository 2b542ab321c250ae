"""Uncut motion capture: it is put on a body, searched for moves, and made into performances of the actions."""
