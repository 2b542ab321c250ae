"""Operators for what a fight is set among: its ground, its obstacles and its props."""

from . import marks, props

CLASSES = (*marks.CLASSES, *props.CLASSES)
