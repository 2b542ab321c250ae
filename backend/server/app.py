"""The HTTP routes. docs/backend.md describes them."""

import secrets
from functools import partial
from typing import Annotated, Any

from fastapi import Depends, FastAPI, HTTPException, Query, Request, Response

from ... import __version__
from ..errors import MarionetteError
from .engine import Engine
from .feed import Feed
from .jobs import Job, JobQueue
from .protocol import DONE, MAX_REQUEST_BYTES


def create_app(engine: Engine, jobs: JobQueue, token: str) -> FastAPI:
    async def admit(request: Request) -> None:
        # A web page can reach loopback too. It always sends an Origin or, after DNS rebinding, a foreign Host.
        host = request.headers.get("host", "").partition(":")[0]
        if "origin" in request.headers or host not in ("127.0.0.1", "localhost"):
            raise HTTPException(403, "only programs on this computer may call the backend")
        if not secrets.compare_digest(request.headers.get("authorization", "").encode(), f"Bearer {token}".encode()):
            raise HTTPException(401, "the token is missing or wrong; send it as 'Authorization: Bearer TOKEN'")

    def find(job_id: str) -> Job:
        job = jobs.get(job_id)
        if job is None:
            raise HTTPException(404, f"no job {job_id!r}; submit it again")
        return job

    app = FastAPI(dependencies=[Depends(admit)], openapi_url=None)

    @app.get("/v1/health")
    async def health() -> dict[str, str]:
        return {"version": __version__, "device": str(engine.device)}

    @app.post("/v1/simulate", status_code=202)
    async def simulate(request: Request) -> dict[str, Any]:
        feed = Feed()
        return jobs.submit(partial(engine.simulate, await _body(request), feed=feed), feed).status()

    @app.post("/v1/drive", status_code=202)
    async def drive(request: Request) -> dict[str, Any]:
        feed = Feed()
        return jobs.submit(partial(engine.drive, await _body(request), feed=feed), feed).status()

    @app.post("/v1/paint", status_code=202)
    async def paint(request: Request) -> dict[str, Any]:
        return jobs.submit(partial(engine.paint, await _body(request))).status()

    @app.get("/v1/jobs/{job_id}")
    async def status(job_id: str) -> dict[str, Any]:
        return find(job_id).status()

    @app.get("/v1/jobs/{job_id}/result")
    async def result(job_id: str) -> Response:
        job = find(job_id)
        if job.state != DONE:
            raise HTTPException(409, job.error or f"the job is {job.state}, so it has no result")
        return Response(job.result, media_type="application/octet-stream")

    @app.get("/v1/jobs/{job_id}/rows")
    async def rows(job_id: str, since: Annotated[int, Query(ge=0)] = 0) -> Response:
        return Response(find(job_id).feed.rows_since(since), media_type="application/octet-stream")

    @app.post("/v1/jobs/{job_id}/input")
    async def play(job_id: str, request: Request) -> dict[str, Any]:
        job = find(job_id)
        try:
            job.feed.play(await _body(request), engine.pack.cast)
        except MarionetteError as error:
            raise HTTPException(422, str(error)) from error
        return job.status()

    @app.delete("/v1/jobs/{job_id}")
    async def cancel(job_id: str) -> dict[str, Any]:
        job = find(job_id)
        job.cancelled.set()
        return job.status()

    return app


async def _body(request: Request) -> bytes:
    size = request.headers.get("content-length")
    if size is None:
        raise HTTPException(411, "the request needs a Content-Length")
    if int(size) > MAX_REQUEST_BYTES:
        raise HTTPException(413, f"the request is over {MAX_REQUEST_BYTES >> 20} MiB; crop or decimate the terrain")
    return await request.body()
