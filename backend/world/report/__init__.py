"""Measures, problems and events of a finished take. No rule imports from here."""
