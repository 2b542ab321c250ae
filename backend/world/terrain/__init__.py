"""The ground and its walls, and what can be asked about them."""
