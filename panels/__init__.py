"""Panels only draw. They appear in the order of the animator's work."""

from . import keys, sidebar, takes

CLASSES = (*sidebar.OPENING, *takes.CLASSES, *keys.CLASSES, *sidebar.CLOSING)
