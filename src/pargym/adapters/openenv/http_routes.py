"""The HTTP routes `/reset`, `/step` and `/state`.

OpenEnv's own forget the episode between two requests, and so score a step against another task.
Here a reset returns a `session_id` that every step must carry. The server draws it: two clients
may choose the same `episode_id`.
"""

import asyncio
import secrets
from collections import OrderedDict
from collections.abc import Awaitable
from dataclasses import dataclass, field
from functools import partial

from fastapi import FastAPI, HTTPException, Request, Response
from openenv.core.env_server import WSErrorCode
from starlette.requests import ClientDisconnect

from pargym.adapters.openenv.messages import (
    Json,
    Refusal,
    as_object,
    as_refusal,
    check_keys,
    decode,
    encode,
)
from pargym.adapters.openenv.schemas import ResetOptions
from pargym.adapters.openenv.service import Service
from pargym.adapters.openenv.session import Session
from pargym.adapters.openenv.workers import Workers

_STEP_KEYS = ("session_id", "action", "timeout_s", "request_id", "episode_id")
_STEP_SCHEMA = {
    "type": "object",
    "required": ["session_id", "action"],
    "properties": {"session_id": {"type": "string"}, "action": {"type": "object"}},
}


@dataclass
class _Held:
    session: Session
    expiry: asyncio.TimerHandle
    lock: asyncio.Lock = field(default_factory=asyncio.Lock)


class HttpSessions:
    """Sessions that live between requests, until they have been idle or the room is needed."""

    def __init__(self, service: Service, workers: Workers) -> None:
        self._service = service
        self._workers = workers
        self._held: OrderedDict[str, _Held] = OrderedDict()
        """In the order of eviction: the finished ones, then the longest idle."""

    def add_to(self, app: FastAPI) -> None:
        """Register the three routes."""
        tags: Json = {"tags": ["Environment Control"]}

        @app.post("/reset", openapi_extra=_body(ResetOptions.model_json_schema()), **tags)
        async def reset(request: Request) -> Response:
            """Start an episode. The result's `metadata` has the `session_id` for its steps."""
            return await _respond(self._reset(await read_body(request)))

        @app.post("/step", openapi_extra=_body(_STEP_SCHEMA), **tags)
        async def step(request: Request) -> Response:
            """Play an action, of the schema in `/schema`, in the session that a reset began."""
            return await _respond(self._step(await read_body(request)))

        @app.get("/state", **tags)
        async def state(session_id: str | None = None) -> Response:
            """The state of a session; with none named, that of a session not yet reset."""
            return await _respond(self._state(session_id))

    async def _reset(self, body: bytes) -> Json:
        options = decode(body.strip() or b"{}")
        session = Session(self._service)
        task_id = session.choose_task(options)
        job = partial(session.reset, task_id, options)
        is_quick = session.is_quick(task_id, len(body))
        result = job() if is_quick else await self._workers.run(("reset", task_id), job)
        if len(self._held) >= self._service.max_sessions:
            self._held.popitem(last=False)[1].expiry.cancel()
        session_id = secrets.token_hex(16)
        self._held[session_id] = _Held(session, self._expire_later(session_id, session))
        return {**result, "metadata": {"session_id": session_id}}

    async def _step(self, body: bytes) -> Json:
        request = decode(body)
        check_keys(request, _STEP_KEYS, "step")
        action = as_object(request.get("action"), "'action'")
        session_id, held = self._find(request.get("session_id"))
        session = held.session
        if request.get("episode_id") not in (None, session.state["episode_id"]):
            raise Refusal(WSErrorCode.SESSION_ERROR, "that session plays another episode_id")
        job = partial(session.step, action)
        is_quick = session.is_quick(session.task_id, len(body))
        async with held.lock:
            result = job() if is_quick else await self._workers.run(("step", session.task_id), job)
        if result["done"] and session_id in self._held:
            self._held.move_to_end(session_id, last=False)
        return result

    async def _state(self, session_id: str | None) -> Json:
        if session_id is None:
            return Session(self._service).state
        return self._find(session_id)[1].session.state

    def _find(self, session_id: object) -> tuple[str, _Held]:
        if not isinstance(session_id, str):
            raise Refusal(
                WSErrorCode.SESSION_ERROR,
                "send the 'session_id' from the metadata of /reset beside 'action', or use /ws",
            )
        if (held := self._held.get(session_id)) is None:
            reason = "no such session_id: it is wrong, or its session has expired; reset again"
            raise Refusal(WSErrorCode.SESSION_ERROR, reason, 404)
        held.expiry.cancel()
        held.expiry = self._expire_later(session_id, held.session)
        self._held.move_to_end(session_id)
        return session_id, held

    def _expire_later(self, session_id: str, session: Session) -> asyncio.TimerHandle:
        left = min(self._service.idle_timeout, session.seconds_left)
        return asyncio.get_running_loop().call_later(left, self._held.pop, session_id)


async def read_body(request: Request) -> bytes:
    """A request's whole body. A client that leaves halfway is no fault of ours to log."""
    try:
        return await request.body()
    except ClientDisconnect:
        raise HTTPException(400, "the request was cut short") from None


def refusal_response(refusal: Refusal) -> Response:
    """A refusal as HTTP has it: the message in `detail`, where FastAPI's clients look."""
    body = {"detail": refusal.data["message"], "code": refusal.data["code"]}
    return Response(encode(body), refusal.status, media_type="application/json")


async def _respond(result: Awaitable[Json]) -> Response:
    try:
        return Response(encode(await result), media_type="application/json")
    except asyncio.CancelledError:  # uvicorn would print a traceback for each waiting request.
        return refusal_response(Refusal(WSErrorCode.SESSION_ERROR, "the server is stopping", 503))
    except Exception as error:
        return refusal_response(as_refusal(error))


def _body(schema: Json) -> Json:
    return {"requestBody": {"content": {"application/json": {"schema": schema}}}}
