"""Writes pictures as an MP4 or as numbered PNG files."""

from collections.abc import Iterable
from fractions import Fraction
from pathlib import Path

import av
from PIL import Image

from ..files import staged
from ..world.rotations import Array


def write_mp4(path: Path, pictures: Iterable[Array], fps: float) -> None:
    with staged(path) as scratch, scratch.open("wb") as file, av.open(file, "w", format="mp4") as movie:
        stream = movie.add_stream("libx264", Fraction(fps).limit_denominator(1001), options={"crf": "16"})
        assert isinstance(stream, av.VideoStream)
        stream.pix_fmt = "yuv420p"
        for index, picture in enumerate(pictures):
            if index == 0:
                stream.height, stream.width = picture.shape[:2]
            movie.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        movie.mux(stream.encode())


def write_png(path: Path, picture: Array | Image.Image) -> None:
    with staged(path) as scratch:
        (picture if isinstance(picture, Image.Image) else Image.fromarray(picture)).save(scratch, format="PNG")
