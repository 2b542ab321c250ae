"""Hands rasterio a map, and the small files beside it, as copies in memory. So GDAL never sees a user's path."""

import uuid
import warnings
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any

from ....errors import TerrainError
from ....files import decode_text, read_bytes

_SETTINGS = {
    "GTIFF_REPORT_COMPD_CS": "YES",  # or the unit of the heights is dropped
    "GTIFF_HONOUR_NEGATIVE_SCALEY": "YES",  # as the GeoTIFF standard has it: the southern row comes first
    "GTIFF_POINT_GEO_IGNORE": "YES",  # half a cell's shift means nothing to a map that is centred on the origin
    "PROJ_NETWORK": "OFF",
}


@contextmanager
def gdal_errors(message: str) -> Iterator[None]:
    """Within it GDAL has our settings and prints nothing, and its errors are a ValueError with that message."""
    import rasterio
    from rasterio._err import CPLE_BaseError
    from rasterio.errors import CRSError, NotGeoreferencedWarning, RasterioError

    try:
        with rasterio.Env(**_SETTINGS), warnings.catch_warnings():
            warnings.simplefilter("ignore", NotGeoreferencedWarning)
            yield
    except (RasterioError, CRSError, CPLE_BaseError, UnicodeError) as error:
        raise ValueError(message) from error


@contextmanager
def opened(driver: str, name: str, data: bytes, beside: Mapping[str, bytes] | None = None) -> Iterator[Any]:
    """A dataset, for use within `gdal_errors`. `beside` holds the other files that the driver may read, by name."""
    from rasterio.io import MemoryFile

    if not data:
        raise ValueError("it is empty")
    folder = uuid.uuid4().hex
    with ExitStack() as stack:
        for other, content in (beside or {}).items():
            stack.enter_context(MemoryFile(content, dirname=folder, filename=other))
        file = stack.enter_context(MemoryFile(data, dirname=folder, filename=name))
        dataset = stack.enter_context(file.open(driver=driver))
        # GDAL would open that file or address, with any driver, as soon as it is asked for a mask.
        if dataset.get_tag_item("OVERVIEW_FILE", "OVERVIEWS"):
            raise ValueError("it refers to another file for its overviews")
        yield dataset


def sidecar(path: Path, *endings: str) -> bytes:
    """The first that exists of `name.ending` and `name.suffix.ending`, in either letter case; else nothing."""
    names = (stem + each for ending in endings for stem in (path.stem, path.name) for each in (ending, ending.upper()))
    found = next((file for name in names if (file := path.with_name(name)).is_file()), None)
    return read_bytes(found, "file", TerrainError) if found else b""


def projection_text(path: Path) -> str:
    return decode_text(sidecar(path, ".prj")).strip()
