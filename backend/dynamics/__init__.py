"""The two transformers that decide the world, and the loop that runs them."""
