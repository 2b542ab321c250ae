"""From an artist's rig to a body's skeleton."""
