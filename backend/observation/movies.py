"""Picture files: MP4 and numbered PNG frames out, and single pictures in."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from types import TracebackType
from typing import Any, BinaryIO

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image, ImageOps, PngImagePlugin

from ..errors import MarionetteError
from ..files import staged
from ..world.exchange.sound import SAMPLE_RATE, Sound, exact_rate
from ..world.geometry.arrays import Array

_KEY = "marionette"
_SOUND_BITRATE = 192_000  # bits a second
_BT709 = 1  # its number among the primaries, the transfer curves and the matrices of ITU-T H.273


class Movie:
    """An MP4 that is written picture by picture. Use it in a `with` block.

    A `lossless` file keeps a control frame's ids, but few players show it. Otherwise odd sides are padded.
    """

    def __init__(self, file: BinaryIO, fps: float, lossless: bool = False, sound: Sound | None = None) -> None:
        """`sound` begins with the first picture, and is cut off or padded to end with the last."""
        self._fps = fps
        self._lossless = lossless
        self._sound = sound
        self._pictures_added = 0
        self._samples_added = 0
        self._container = av.open(file, "w", format="mp4")
        self._video = self._add_video_stream()
        self._audio: Any = sound and self._container.add_stream("aac", SAMPLE_RATE, bit_rate=_SOUND_BITRATE)

    def __enter__(self) -> "Movie":
        return self

    def __exit__(self, kind: type | None, error: BaseException | None, trace: TracebackType | None) -> None:
        with self._container:
            for stream in (self._video, self._audio):
                if stream is not None and error is None:
                    self._container.mux(stream.encode())

    def add(self, picture: Array) -> None:
        """Append an 8-bit RGB picture, with the sound that goes with it."""
        if not self._lossless:
            height, width = picture.shape[:2]
            picture = np.pad(picture, [(0, height % 2), (0, width % 2), (0, 0)], "edge")
        if self._pictures_added == 0:
            self._video.height, self._video.width = picture.shape[:2]
        frame = av.VideoFrame.from_ndarray(picture, format="rgb24")
        if not self._lossless:  # left to itself, the encoder would convert as for BT.601
            frame = frame.reformat(format="yuv420p", dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)
        self._container.mux(self._video.encode(frame))
        if self._sound:
            self._add_samples(self._sound.part(self._pictures_added, 1, self._fps).samples)
        self._pictures_added += 1

    def _add_video_stream(self) -> av.VideoStream:
        codec, quality, layout = ("libx264rgb", "0", "rgb24") if self._lossless else ("libx264", "16", "yuv420p")
        # With AVX-512, x264 otherwise reads memory that it has not written, and equal pictures give unequal files.
        options = {"crf": quality, "x264-params": "cpu-independent=1"}
        stream = self._container.add_stream(codec, exact_rate(self._fps), options=options)
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = layout
        context = stream.codec_context
        context.color_primaries = context.color_trc = _BT709
        if not self._lossless:
            context.colorspace, context.color_range = _BT709, ColorRange.MPEG
        return stream

    def _add_samples(self, samples: Array) -> None:
        frame = av.AudioFrame.from_ndarray(samples.reshape(1, -1), format="s16", layout="stereo")
        frame.sample_rate = SAMPLE_RATE
        frame.time_base = Fraction(1, SAMPLE_RATE)
        frame.pts = self._samples_added
        self._container.mux(self._audio.encode(frame))
        self._samples_added += len(samples)


def write_mp4(
    path: Path, pictures: Iterable[Array], fps: float, lossless: bool = False, sound: Sound | None = None
) -> None:
    with staged(path) as scratch, scratch.open("wb") as file:
        encode_mp4(file, pictures, fps, lossless, sound)


def encode_mp4(
    file: BinaryIO, pictures: Iterable[Array], fps: float, lossless: bool, sound: Sound | None = None
) -> None:
    with Movie(file, fps, lossless, sound) as movie:
        for picture in pictures:
            movie.add(picture)


def write_png(path: Path, picture: Array | Image.Image, key: str = "") -> None:
    """`key` says what the picture was painted from."""
    notes = PngImagePlugin.PngInfo()
    if key:
        notes.add_text(_KEY, key)
    with staged(path) as scratch:
        (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(scratch, "PNG", pnginfo=notes)


def png_of(picture: Array) -> bytes:
    Image.fromarray(picture).save(file := io.BytesIO(), "PNG", compress_level=2)
    return file.getvalue()


def read_png(data: bytes) -> Array:
    try:
        with Image.open(io.BytesIO(data), formats=["PNG"]) as image:
            return np.array(image.convert("RGB"))
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        raise MarionetteError("a painted frame is damaged; change the painter's seed, and paint again") from error


def has_key(path: Path, key: str) -> bool:
    try:
        with Image.open(path) as image:
            return image.info.get(_KEY) == key
    except OSError:
        return False


def read_picture(path: Path) -> Array:
    try:
        with Image.open(path) as image:
            upright = ImageOps.exif_transpose(image)
            deep = upright.mode.startswith("I")  # 16-bit grey, which a plain conversion would clip to white
            return np.array(
                (Image.fromarray((np.array(upright) >> 8).astype(np.uint8)) if deep else upright).convert("RGB")
            )
    except (OSError, ValueError, Image.DecompressionBombError) as error:
        cause = getattr(error, "strerror", None) or "it is not a picture that can be read"
        raise MarionetteError(f"cannot read the picture {path}: {cause}; give a PNG or JPEG file") from error
