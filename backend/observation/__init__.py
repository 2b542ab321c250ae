"""Control frames, and the painter that turns them into pictures."""
