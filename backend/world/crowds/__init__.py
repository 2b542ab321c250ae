"""Crowds: all extras as arrays, with a lighter solve than the named fighters have. Nothing here is compiled."""
