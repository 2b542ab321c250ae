"""Trains and measures a pair's networks, from the teacher's fights or from recorded takes."""
