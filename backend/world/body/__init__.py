"""A kind of creature: its skeleton, its actions, and how points and rotations turn into each other."""
