"""Reading users' files without trusting them, and writing files whole or not at all."""

import errno
import itertools
import math
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path

import charset_normalizer

from .errors import MarionetteError

_ENCODINGS = ["utf_8", "utf_16", "cp1252", "latin_1"]
_inputs: ContextVar[tuple[Path, ...]] = ContextVar("inputs", default=())


@contextmanager
def protecting(inputs: Iterable[Path | None], *outputs: Path | None) -> Iterator[None]:
    """Meanwhile `staged` replaces none of `inputs`, under any name. `outputs` are tried at once, before any work."""
    token = _inputs.set((*_inputs.get(), *filter(None, inputs)))
    try:
        _refuse_inputs(filter(None, outputs))
        yield
    finally:
        _inputs.reset(token)


@contextmanager
def staged(target: Path) -> Iterator[Path]:
    """A scratch path with the name of `target`. What is written beside it moves into place only on success."""
    try:
        if target.is_dir():
            raise MarionetteError(f"cannot write {target}: it is a folder; give a file name")
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not mkdtemp: on Windows, files keep the owner-only permissions of its folder when they are moved out.
        (folder := target.with_name(f".marionette-{secrets.token_hex(6)}")).mkdir()
        try:
            yield folder / target.name
            _publish(folder, target)
        finally:
            shutil.rmtree(folder, ignore_errors=True)
    except OSError as error:
        raise MarionetteError(f"cannot write {target}: {error.strerror or error}; {_remedy(error)}") from error


def _publish(folder: Path, target: Path) -> None:
    """Every file arrives, or none does. Subfolders are merged with those that are there."""
    # The named file goes last, so that its companions (a .gltf's .bin) are there when it appears.
    written = sorted(filter(Path.is_file, folder.rglob("*")), key=lambda path: (path == folder / target.name, path))
    places = [target.parent / path.relative_to(folder) for path in written]
    _refuse_inputs(places)
    for place in filter(Path.is_dir, places):
        raise MarionetteError(f"cannot write {place}: a folder has that name; move it, or choose another name")
    with ExitStack() as undo:
        for number, (path, place) in enumerate(zip(written, places, strict=True)):
            place.parent.mkdir(parents=True, exist_ok=True)
            if place != places[-1] and os.path.lexists(place):
                undo.callback(place.replace(folder / f"{folder.name}-old-{number}").replace, place)
            path.replace(place)
            undo.callback(place.unlink)
        undo.pop_all()


def _refuse_inputs(outputs: Iterable[Path]) -> None:
    for output, source in itertools.product(outputs, _inputs.get()):
        with suppress(OSError, ValueError):  # one of the two does not exist
            if Path(os.path.realpath(output)).samefile(source):
                which = "it is" if output == source else f"it is the same file as {source},"
                raise MarionetteError(f"cannot write {output}: {which} an input; choose another name for the output")


def _remedy(error: OSError) -> str:
    if isinstance(error, PermissionError):
        return "close any program that has it open, or choose a folder that you may write to"
    full = error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
    return "choose another place" + " or free some space" * full


def write_bytes(target: Path, data: bytes) -> None:
    with staged(target) as scratch:
        scratch.write_bytes(data)


def read_bytes(path: Path, what: str, error_type: type[MarionetteError], most: int | None = None) -> bytes:
    """A file of over `most` bytes is refused unread."""
    try:
        if most is not None and path.stat().st_size > most:
            raise error_type(f"the {what} {path} is over {most >> 20} MiB, which is the limit; split it")
        return path.read_bytes()
    except (OSError, ValueError) as error:
        cause = getattr(error, "strerror", None) or error
        raise error_type(f"cannot read the {what} {path}: {cause}; check the path") from error


def named_in(folder: Path, name: str) -> Path:
    """The path that a file's text names. Under a locale that cannot spell the name, it is taken to be UTF-8 on disk."""
    try:
        os.fsencode(name)
    except UnicodeEncodeError:
        name = os.fsdecode(name.encode(errors="replace"))
    return folder / name


def decode_text(data: bytes) -> str:
    """Decode text as editors and spreadsheets save it: UTF-8, UTF-16 with its byte order mark, or Windows-1252."""
    # A sample of one byte leaves only validity to go by. By how the text looks, "€5" in UTF-8 is Windows-1252.
    readings = charset_normalizer.from_bytes(
        data, steps=1, chunk_size=1, threshold=math.inf, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    )
    return str(readings.best())
