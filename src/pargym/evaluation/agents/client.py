"""OpenAI's client, with a time limit on each whole request.

Its own limit is on each read, so a reply that trickles in would never end. Only an asynchronous
request can be stopped wherever it is, so all threads hand theirs to one event loop.
"""

import asyncio
import threading
from collections.abc import Coroutine
from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import parse_qsl, urlsplit

if TYPE_CHECKING:
    import openai

Result = TypeVar("Result")

_STARTING = threading.Lock()


@cache
def client(url: str, key: str, timeout: float, retries: int) -> "openai.AsyncOpenAI":
    """The client for an address. It retries rate limits, outages and time-outs, with back-off."""
    import openai

    class Limited(openai.DefaultAsyncHttpxClient):
        async def send(self, *request: Any, **options: Any) -> Any:
            async with asyncio.timeout(timeout):
                return await super().send(*request, **options)

    parts = urlsplit(url)
    return openai.AsyncOpenAI(
        base_url=parts._replace(query="", fragment="").geturl(),
        default_query=dict(parse_qsl(parts.query)),
        api_key=key or "none",  # Local servers need no key, but the client insists on one.
        timeout=None,
        max_retries=retries,
        http_client=Limited(),
    )


def finished(request: Coroutine[Any, Any, Result]) -> Result:
    """Wait for a request, from any thread."""
    with _STARTING:
        loop = _loop()
    return asyncio.run_coroutine_threadsafe(request, loop).result()


@cache
def _loop() -> asyncio.AbstractEventLoop:
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="pargym-requests", daemon=True).start()
    return loop
