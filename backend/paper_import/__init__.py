"""Makes a pack of the paper's release, and checks our reading of it."""
