"""The type of every array. Shapes and units are given where one is used."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
