"""A scene's mixed sound, and the exact frame rate that keeps it in step with the pictures."""

import io
import math
import wave
from dataclasses import dataclass
from fractions import Fraction

import numpy as np

from ...errors import MarionetteError
from ..geometry.arrays import Array

SAMPLE_RATE = 48_000  # a second
_CHANNELS = 2
_SAMPLE_BYTES = 2
_NTSC = Fraction(1000, 1001)  # of a whole rate, as in 23.976 and 29.97 fps
_SAME_RATE = 1e-5  # as a share; rates are written with three or four decimals


def exact_rate(fps: float) -> Fraction:
    """Return a frame rate as editing programs know it, such as 24000/1001 for 23.976."""
    slowed = round(fps / _NTSC) * _NTSC
    return slowed if math.isclose(fps, slowed, rel_tol=_SAME_RATE) else Fraction(fps).limit_denominator(1001)


@dataclass(frozen=True, eq=False)
class Sound:
    samples: Array  # (N, 2) 16-bit, left and right. The first is at the start of a frame

    def part(self, first: int, count: int, fps: float) -> "Sound":
        """Return the sound of `count` frames, beginning `first` frames in. Beyond either end it is silent."""
        begin, end = (round(frames * SAMPLE_RATE / exact_rate(fps)) for frames in (first, first + count))
        samples = np.zeros((end - begin, _CHANNELS), np.int16)
        heard = self.samples[max(begin, 0) : max(end, 0)]
        samples[max(-begin, 0) :][: len(heard)] = heard
        return Sound(samples)

    def to_wav(self) -> bytes:
        file = io.BytesIO()
        with wave.open(file, "wb") as wav:
            wav.setnchannels(_CHANNELS)
            wav.setsampwidth(_SAMPLE_BYTES)
            wav.setframerate(SAMPLE_RATE)
            wav.writeframes(self.samples.tobytes())
        return file.getvalue()

    @classmethod
    def from_wav(cls, data: bytes) -> "Sound":
        try:
            with wave.open(io.BytesIO(data)) as wav:
                layout = wav.getnchannels(), wav.getsampwidth(), wav.getframerate()
                if layout != (_CHANNELS, _SAMPLE_BYTES, SAMPLE_RATE):
                    raise ValueError(f"it is not 16-bit stereo at {SAMPLE_RATE} Hz")
                return cls(np.frombuffer(wav.readframes(wav.getnframes()), np.int16).reshape(-1, _CHANNELS))
        except (wave.Error, EOFError, ValueError) as error:
            raise MarionetteError(f"the sound is no WAV file that can be used: {error or 'it is cut short'}") from error
