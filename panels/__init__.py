"""Panels only draw. They appear in the order of the animator's work."""

from . import fighters, hand_over, inspect, keys, notes, paint, paper, preferences, sidebar, takes, training, user_rigs

CLASSES = (
    *sidebar.OPENING,
    *fighters.CLASSES,
    *keys.CLASSES,
    *notes.CLASSES,
    sidebar.MARIONETTE_PT_simulate,
    notes.MARIONETTE_PT_note_list,
    *takes.CLASSES,
    *inspect.FIRST,
    sidebar.MARIONETTE_PT_output,
    *paint.CLASSES,
    *hand_over.CLASSES,
    *user_rigs.CLASSES,
    *keys.LATER,
    *inspect.LATER,
    *sidebar.CLOSING,
    *training.CLASSES,
    *paper.CLASSES,
    *preferences.CLASSES,
)
