"""Operators for what a fight is set among: its ground, its obstacles, its props and its crowds."""

from . import crowds, marks, props

CLASSES = (*marks.CLASSES, *props.CLASSES, *crowds.CLASSES)
