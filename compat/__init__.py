"""Keeps the names of earlier releases working. Only the root package imports this one, to install its finder."""
