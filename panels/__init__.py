"""Panels only draw. They appear in the order of the animator's work."""

from . import inspect, keys, paint, paper, preferences, sidebar, takes, training, user_rigs

CLASSES = (
    *sidebar.OPENING,
    *takes.CLASSES,
    *inspect.FIRST,
    *keys.CLASSES,
    *inspect.LATER,
    *user_rigs.CLASSES,
    *paint.CLASSES,
    *sidebar.CLOSING,
    *training.CLASSES,
    *paper.CLASSES,
    *preferences.CLASSES,
)
