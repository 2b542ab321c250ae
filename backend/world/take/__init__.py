"""One simulated fight, and its file."""
