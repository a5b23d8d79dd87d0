"""uvicorn's WebSocket protocol, with a shortcut for messages that can be answered at once.

Passing a message through ASGI costs a queue, a task switch and a pause of the socket, which is
more than a move in `registers` does. Any other message, and any other server, takes that way.
It saves about a sixth of the server's CPU time. uvicorn has no public hook for this, so this file
alone relies on its class, and pyproject.toml bounds its version.
"""

from uvicorn.protocols.websockets.websockets_sansio_impl import WebSocketsSansIOProtocol
from websockets.frames import Frame
from websockets.protocol import State

from pargym.adapters.openenv.limits import SMALL_MESSAGE_BYTES
from pargym.adapters.openenv.ws_route import SHORTCUT


class ShortcutProtocol(WebSocketsSansIOProtocol):
    """Answers a small, whole text frame in place, unless the client is slow to read."""

    def handle_text(self, event: Frame) -> None:
        if (answer := self._shortcut(event)) is None:
            super().handle_text(event)
        else:
            self.conn.send_text(answer)
            self.transport.write(b"".join(self.conn.data_to_send()))

    def _shortcut(self, event: Frame) -> bytes | None:
        shortcut = self.scope.get(SHORTCUT)
        is_clear = self.conn.state is State.OPEN and self.queue.empty() and self.writable.is_set()
        if not (callable(shortcut) and is_clear and event.fin):
            return None
        if len(event.data) > SMALL_MESSAGE_BYTES:
            return None
        try:
            answer: bytes | None = shortcut(str(event.data, "utf-8"))
        except UnicodeDecodeError:
            return None
        return answer
