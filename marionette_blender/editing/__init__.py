"""Cuts a take into shots with cameras and markers, and hands those to an editor."""
