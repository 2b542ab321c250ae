"""Panels only draw. They appear in the order of the animator's work."""

from . import inspect, keys, paint, preferences, sidebar, takes

CLASSES = (
    *sidebar.OPENING,
    *takes.CLASSES,
    *inspect.FIRST,
    *keys.CLASSES,
    *inspect.LATER,
    *paint.CLASSES,
    *sidebar.CLOSING,
    *preferences.CLASSES,
)
