"""The version. pyproject.toml and blender_manifest.toml state it too."""

__version__ = "0.1.0"
