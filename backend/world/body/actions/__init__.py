"""What a body can do, and how it moves through that in time."""
