"""Finishes the steps that a run has played on a second thread, while the run goes on.

Most of the finish is compiled code, which needs no turn at the interpreter. Its stretches follow from the steps alone,
and never from how fast either thread is.
"""

from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from typing import Self

from ..progress import Progress
from ..world.finish.finishing import Earlier, Finish, Played
from ..world.take.take import FighterMotion, Take
from ..world.terrain.terrain import Terrain
from .played_steps import PlayedSteps
from .run import Run

# Each stretch costs a brief, and the last one is waited for. So they begin long and grow shorter.
_STRETCH = 1 / 3  # of the steps that are left
_LEAST_STEPS = 24
_POLLING_SECONDS = 0.05


class FinishBeside:
    """Leaving its context ends the thread."""

    def __init__(self, run: Run, terrain: Terrain, base: Take | None) -> None:
        """The steps before the run's first are those of `base`."""
        self.steps = PlayedSteps(run, base)
        self._run = run
        self._finish = Finish(run.choreography, terrain, run.plan, Earlier(base, run.first) if base else None)
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="Finish")
        self._stretches: list[Future[None]] = []
        self._next_stretch = self._stretch_after(run.first)
        self._is_abandoned = False

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._is_abandoned = True
        self._thread.shutdown(cancel_futures=True)

    def keep_up(self) -> None:
        """Hand the thread the steps so far, if they make another stretch."""
        run = self._run
        if self._next_stretch <= run.step < run.choreography.steps - _LEAST_STEPS // 2:
            self._stretches.append(self._thread.submit(self._finish.advance, self.steps.so_far(), self._go_on))
            self._next_stretch = self._stretch_after(run.step)

    def completed(self, played: Played, progress: Progress) -> tuple[FighterMotion, ...]:
        """Every fighter on every scene frame, given all that the run has `played`."""
        for stretch in self._stretches:
            while wait([stretch], _POLLING_SECONDS).not_done:
                progress("Finishing", 1.0)
            stretch.result()
        self._finish.advance(played, lambda: progress("Finishing", 1.0))
        return self._finish.motions(played.steps)

    def _stretch_after(self, step: int) -> int:
        """The step on which the stretch that begins on this one ends."""
        return step + max(round(_STRETCH * (self._run.choreography.steps - step)), _LEAST_STEPS)

    def _go_on(self) -> None:
        if self._is_abandoned:
            raise CancelledError
