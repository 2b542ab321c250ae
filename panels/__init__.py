"""Panels only draw. They appear in the order of the animator's work."""

from . import fighters, inspect, keys, paint, paper, preferences, sidebar, takes, training, user_rigs

CLASSES = (
    *sidebar.OPENING,
    *fighters.CLASSES,
    *keys.CLASSES,
    sidebar.MARIONETTE_PT_simulate,
    *takes.CLASSES,
    *inspect.FIRST,
    sidebar.MARIONETTE_PT_output,
    *paint.CLASSES,
    *user_rigs.CLASSES,
    *keys.LATER,
    *inspect.LATER,
    *sidebar.CLOSING,
    *training.CLASSES,
    *paper.CLASSES,
    *preferences.CLASSES,
)
