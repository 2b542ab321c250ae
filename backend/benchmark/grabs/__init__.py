"""The trials of grabs, throws and rides."""
