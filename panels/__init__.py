"""Panels only draw."""

from .sidebar import CLASSES

__all__ = ["CLASSES"]
