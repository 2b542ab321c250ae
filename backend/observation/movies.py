"""Picture files: MP4 and numbered PNG frames out, and single pictures in."""

import io
from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path
from typing import BinaryIO

import av
import numpy as np
from av.video.reformatter import ColorRange, Colorspace
from PIL import Image, ImageOps, PngImagePlugin

from ..errors import MarionetteError
from ..files import staged
from ..world.geometry.arrays import Array

_KEY = "marionette"
_BT709 = 1  # its number among the primaries, the transfer curves and the matrices of ITU-T H.273


def write_mp4(path: Path, pictures: Iterable[Array], fps: float, lossless: bool = False) -> None:
    with staged(path) as scratch, scratch.open("wb") as file:
        encode_mp4(file, pictures, fps, lossless)


def encode_mp4(file: BinaryIO, pictures: Iterable[Array], fps: float, lossless: bool) -> None:
    """A `lossless` file keeps a control frame's ids, but few players show it. Otherwise odd sides are padded."""
    codec, quality, layout = ("libx264rgb", "0", "rgb24") if lossless else ("libx264", "16", "yuv420p")
    with av.open(file, "w", format="mp4") as movie:
        # With AVX-512, x264 otherwise reads memory that it has not written, and equal pictures give unequal files.
        options = {"crf": quality, "x264-params": "cpu-independent=1"}
        stream = movie.add_stream(codec, Fraction(fps).limit_denominator(1001), options=options)
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = layout
        context = stream.codec_context
        context.color_primaries = context.color_trc = _BT709
        if not lossless:
            context.colorspace, context.color_range = _BT709, ColorRange.MPEG
        for index, picture in enumerate(pictures):
            even = (
                picture
                if lossless
                else np.pad(picture, [*((0, side % 2) for side in picture.shape[:2]), (0, 0)], "edge")
            )
            if index == 0:
                stream.height, stream.width = even.shape[:2]
            frame = av.VideoFrame.from_ndarray(even, format="rgb24")
            if not lossless:  # left to itself, the encoder would convert as for BT.601
                frame = frame.reformat(format=layout, dst_colorspace=Colorspace.ITU709, dst_color_range=ColorRange.MPEG)
            movie.mux(stream.encode(frame))
        movie.mux(stream.encode())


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
