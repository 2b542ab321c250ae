"""Entry point of the `marionette` command."""

import importlib
import importlib.util
import sys
from pathlib import Path


def _load_this_tree(name: str) -> str:
    """Import this folder as a package. The add-on runs its own copy of the code with another Python this way."""
    spec = importlib.util.spec_from_file_location(name, Path(__file__).resolve().with_name("__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules[name] = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(sys.modules[name])
    return name


if __name__ == "__main__":
    importlib.import_module(".cli", __package__ or _load_this_tree("marionette_fights")).main()
