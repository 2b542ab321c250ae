import ctypes
import io
import platform

import av
import numpy as np
import pytest
from PIL import Image

from marionette_fights.backend.observation.movies import encode_mp4, write_mp4

M_PERTURB = -6  # has malloc fill new memory with a byte of our choice


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="needs glibc's mallopt")
def test_equal_pictures_give_an_equal_file_whatever_was_in_memory():
    blots = Image.fromarray(np.random.default_rng(0).integers(0, 255, (16, 24, 3), dtype=np.uint8))
    wide, files = np.array(blots.resize((200, 140), Image.Resampling.BICUBIC)), set()
    try:
        for byte in range(0, 255, 9):
            ctypes.CDLL(None).mallopt(M_PERTURB, byte)
            encode_mp4(file := io.BytesIO(), (wide[2 * k :, 3 * k :][:54, :96] for k in range(20)), 30, False)
            files.add(file.getvalue())
    finally:
        ctypes.CDLL(None).mallopt(M_PERTURB, 0)
    assert len(files) == 1


def test_a_movie_is_bt709_and_says_so(tmp_path):
    write_mp4(tmp_path / "a.mp4", [np.full((64, 64, 3), (255, 0, 0), np.uint8)] * 2, 24)
    with av.open(tmp_path / "a.mp4") as movie:
        context = movie.streams.video[0].codec_context
        assert (context.colorspace, context.color_primaries, context.color_trc, context.color_range) == (1, 1, 1, 1)
        luma = next(movie.decode()).to_ndarray(format="yuv420p")[:64]
    assert np.abs(luma - (16 + 219 * 0.2126)).max() < 2, "as BT.601 it would be 81"
