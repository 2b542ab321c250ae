"""The paper's published release: its files, its exact mode and its painter. None of its data is shipped."""
