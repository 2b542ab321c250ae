"""A queue of jobs that run one at a time, with progress and cancel."""

import logging
import secrets
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field

from ..errors import MarionetteError
from ..progress import Progress
from .feed import Feed
from .protocol import CANCELLED, DONE, FAILED, QUEUED, RUNNING

Work = Callable[[Progress], bytes]
_KEPT = 16  # ended jobs, for clients that are slow to collect their results


class _CancelledError(Exception):
    pass


@dataclass
class Job:
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: str = QUEUED
    stage: str = "Waiting"
    progress: float = 0.0
    error: str | None = None
    result: bytes = b""
    feed: Feed = field(default_factory=Feed)
    cancelled: threading.Event = field(default_factory=threading.Event)

    def status(self) -> dict[str, str | float | None]:
        names = ("id", "state", "stage", "progress", "error")
        return {**{name: getattr(self, name) for name in names}, "rows": len(self.feed.rows)}

    def run(self, work: Work) -> None:
        try:
            self._report("Starting", 0.0)
            self.state = RUNNING
            self.result = work(self._report)
            self.progress, self.state = 1.0, DONE
        except _CancelledError:
            self.state = CANCELLED
        except MarionetteError as error:
            self.error, self.state = str(error), FAILED
        except Exception as error:
            logging.getLogger(__name__).exception("job %s failed", self.id)
            self.error, self.state = f"the backend failed ({error!r}); try again, and report it if it recurs", FAILED

    def _report(self, stage: str, share: float) -> None:
        if self.cancelled.is_set():
            raise _CancelledError
        self.stage, self.progress = stage, share


class JobQueue:
    """Call it from one thread; the work runs on another."""

    def __init__(self) -> None:
        self._worker = ThreadPoolExecutor(max_workers=1)
        self._jobs: dict[str, Job] = {}

    def submit(self, work: Work, feed: Feed | None = None) -> Job:
        ended = [job for job in self._jobs.values() if job.state not in (QUEUED, RUNNING)]
        for job in ended[:-_KEPT]:
            del self._jobs[job.id]
        job = Job(feed=feed or Feed())
        self._jobs[job.id] = job
        self._worker.submit(job.run, work)
        return job

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancelled.set()
        self._worker.shutdown()
