"""Insert Time and Remove Time."""
