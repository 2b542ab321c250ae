"""What the animator asks for, and its file."""
