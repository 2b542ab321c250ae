"""Each body's own ActionGPT and PoseGPT: what they read and write, their form in torch, and their compiled form."""
