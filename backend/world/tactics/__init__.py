"""The rhythm of a free fight: what must happen on the very step, while ActionGPT chooses only now and then."""
