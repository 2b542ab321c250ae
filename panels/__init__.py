"""Panels only draw. They appear in the order of the animator's work."""

from . import inspect, keys, paint, preferences, releases, sidebar, takes, targets, training

CLASSES = (
    *sidebar.OPENING,
    *takes.CLASSES,
    *inspect.FIRST,
    *keys.CLASSES,
    *inspect.LATER,
    *targets.CLASSES,
    *paint.CLASSES,
    *sidebar.CLOSING,
    *training.CLASSES,
    *releases.CLASSES,
    *preferences.CLASSES,
)
