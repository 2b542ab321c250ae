"""Where time is inserted or removed, and what that does to a frame or a range."""

from dataclasses import dataclass
from typing import Any

Frames = tuple[int, int]


@dataclass(frozen=True)
class Cut:
    """`by` frames are put in before `frame` or, if it is negative, taken out from that frame on."""

    frame: int
    by: int

    @property
    def resumes(self) -> int:
        """The first frame that moves."""
        return self.frame - min(self.by, 0)

    def removes(self, frame: Any) -> Any:
        return (self.frame <= frame) & (frame < self.resumes)

    def first(self, frame: int) -> int:
        return frame if frame < self.frame else max(frame + self.by, self.frame)

    def last(self, frame: int) -> int:
        return frame if frame < self.frame else max(frame + self.by, self.frame - 1)

    def range(self, first: int, last: int) -> Frames | None:
        """What is left of it. One that spans the cut is stretched or shortened."""
        return (self.first(first), self.last(last)) if self.first(first) <= self.last(last) else None
