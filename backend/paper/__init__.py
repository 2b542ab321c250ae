"""The paper's published release: its files, its networks and its quirks. None of its data is shipped."""
