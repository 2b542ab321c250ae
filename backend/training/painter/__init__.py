"""The embedded painter's dataset and its training."""
