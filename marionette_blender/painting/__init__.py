"""Asking the backend for pictures, and keeping them."""
