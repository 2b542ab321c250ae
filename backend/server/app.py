"""The HTTP routes. docs/reference/backend.md describes them."""

import asyncio
from collections.abc import Callable, Collection
from functools import partial
from typing import Annotated, Any, TypeVar

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response
from fastapi.concurrency import run_in_threadpool

from ..errors import MarionetteError, explained
from ..observation.style import PAINTERS
from .engine import Engine
from .feed import Feed
from .guard import Guard, body_of
from .jobs import MOTION, PICTURES, Job, JobQueue, Work
from .protocol import DONE, SimulateRequest, read_movie_request, read_paint_request, read_simulate_request

Status = dict[str, Any]
Count = Annotated[int, Query(ge=0)]
Parsed = TypeVar("Parsed")


def create_app(engine: Engine, jobs: JobQueue, token: str, hosts: Collection[str] | None = None) -> FastAPI:
    def find(job_id: str) -> Job:
        job = jobs.get(job_id)
        if job is None:
            raise HTTPException(404, f"no job {job_id!r}; submit it again")
        return job

    def submit(work: Callable[..., bytes], request: Any, queue: str = MOTION, feed: Feed | None = None) -> Status:
        feed = feed or Feed()
        return jobs.status(jobs.submit(partial(work, request, feed=feed), feed, queue))

    def in_painter_pool(work: Work, painter: str = PAINTERS[0]) -> Status:
        if painter not in PAINTERS:
            raise HTTPException(404, f"no painter {painter!r}; choose one of: {', '.join(PAINTERS)}")
        return jobs.status(jobs.submit(work, queue=PICTURES))

    app = FastAPI(dependencies=[Depends(Guard(token, hosts))], openapi_url=None)

    @app.get("/v1/health")
    async def health() -> Status:
        return engine.health

    @app.post("/v1/simulate", status_code=202)
    async def simulate(request: Request) -> Status:
        return submit(engine.simulate, await _parsed(request, read_simulate_request))

    @app.post("/v1/variations", status_code=202)
    async def variations(request: Request) -> Status:
        return submit(engine.variations, await _parsed(request, read_simulate_request))

    @app.post("/v1/drive", status_code=202)
    async def drive(request: Request) -> Status:
        def read(body: bytes) -> tuple[SimulateRequest, Feed]:
            return (order := read_simulate_request(body)), engine.feed_for_driving(order)

        order, feed = await _parsed(request, read)
        return submit(engine.drive, order, feed=feed)

    @app.post("/v1/paint", status_code=202)
    async def paint(request: Request) -> Status:
        return submit(engine.paint, await _parsed(request, read_paint_request), PICTURES)

    @app.post("/v1/movie", status_code=202)
    async def movie(request: Request) -> Status:
        return submit(engine.movie, await _parsed(request, read_movie_request), PICTURES)

    @app.post("/v1/painters/{name}/check", status_code=202)
    async def check(name: str) -> Status:
        return in_painter_pool(lambda progress: engine.painter_pool.needs(name, progress), name)

    @app.post("/v1/painters/{name}/load", status_code=202)
    async def load(name: str) -> Status:
        return in_painter_pool(lambda progress: engine.painter_pool.load(name, progress), name)

    @app.post("/v1/painters/unload", status_code=202)
    async def unload() -> Status:
        return in_painter_pool(lambda progress: engine.painter_pool.unload(progress))

    @app.get("/v1/jobs/{job_id}")
    async def status(job_id: str, wait: Annotated[float, Query(ge=0, le=10)] = 0.0) -> Status:
        job = find(job_id)
        if wait and not job.ended.done():
            await asyncio.wait([asyncio.wrap_future(job.ended)], timeout=wait)
        return jobs.status(job)

    @app.get("/v1/jobs/{job_id}/result")
    async def result(job_id: str) -> Response:
        job = find(job_id)
        if job.state != DONE:
            raise HTTPException(409, job.error or f"the job is {job.state}, so it has no result")
        return _binary(job.result)

    @app.get("/v1/jobs/{job_id}/rows")
    async def rows(job_id: str, since: Count = 0) -> Response:
        return _binary(find(job_id).feed.rows_since(since))

    @app.get("/v1/jobs/{job_id}/pictures")
    async def pictures(job_id: str, since: Count = 0) -> Response:
        return _binary(find(job_id).feed.pictures_since(since))

    @app.post("/v1/jobs/{job_id}/input")
    async def play(job_id: str, request: Request) -> Status:
        job = find(job_id)
        await _parsed(request, lambda body: job.feed.play(body, engine.pack.cast))
        return jobs.status(job)

    @app.delete("/v1/jobs/{job_id}")
    async def cancel(job_id: str) -> Status:
        job = find(job_id)
        job.cancelled.set()
        return jobs.status(job)

    return app


async def _parsed(request: Request, parse: Callable[[bytes], Parsed]) -> Parsed:
    try:
        with explained():
            return await run_in_threadpool(parse, await body_of(request))
    except MarionetteError as error:
        raise HTTPException(422, str(error)) from error


def _binary(content: bytes) -> Response:
    return Response(content, media_type="application/octet-stream")
