"""Queues of jobs, with progress and cancel. Each queue runs one at a time, so a long paint holds up no simulation."""

import logging
import secrets
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from ..errors import MarionetteError, explained
from ..progress import Progress
from .feed import Feed
from .protocol import CANCELLED, DONE, FAILED, QUEUED, RUNNING

Work = Callable[[Progress], bytes]
MOTION, PICTURES = "motion", "pictures"
_KEPT = 16  # ended jobs, for clients that are slow to collect their results


class _CancelledError(Exception):
    pass


@dataclass
class Job:
    queue: str = MOTION
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    state: str = QUEUED
    stage: str = "Waiting"
    progress: float = 0.0
    error: str | None = None
    result: bytes = b""
    feed: Feed = field(default_factory=Feed)
    cancelled: threading.Event = field(default_factory=threading.Event)
    ended: Future[None] = field(default_factory=Future)
    heard: float = field(default_factory=time.monotonic)  # when it last reported

    def run(self, work: Work) -> None:
        try:
            self._report("Starting", 0.0)
            self.state = RUNNING
            with explained():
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
        self.stage, self.progress, self.heard = stage, share, time.monotonic()


class JobQueue:
    """Call it from one thread; the work runs on others."""

    def __init__(self) -> None:
        self._workers = {queue: ThreadPoolExecutor(max_workers=1) for queue in (MOTION, PICTURES)}
        self._jobs: dict[str, Job] = {}

    def submit(self, work: Work, feed: Feed | None = None, queue: str = MOTION) -> Job:
        for job in [job for job in self._jobs.values() if job.queue == queue and job.ended.done()][:-_KEPT]:
            del self._jobs[job.id]
        job = Job(queue, feed=feed or Feed())
        self._jobs[job.id] = job
        job.ended = self._workers[queue].submit(job.run, work)
        return job

    def get(self, job_id: str) -> Job | None:
        return self._jobs.get(job_id)

    def status(self, job: Job) -> dict[str, str | float | None]:
        """`stalled` is the seconds since whichever job has this queue last made progress."""
        running = [each.heard for each in self._jobs.values() if each.queue == job.queue and each.state == RUNNING]
        return {
            **{name: getattr(job, name) for name in ("id", "state", "stage", "progress", "error")},
            "rows": len(job.feed.rows),
            "pictures": len(job.feed.pictures),
            "stalled": time.monotonic() - min(running) if running else 0.0,
        }

    def close(self) -> None:
        for job in self._jobs.values():
            job.cancelled.set()
        for worker in self._workers.values():
            worker.shutdown()
