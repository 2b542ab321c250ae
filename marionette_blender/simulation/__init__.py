"""Asking the backend for takes, and managing them."""
