"""Harbor, OpenEvolve and mini-swe-agent, for real. `make test-agents` installs them."""

import json
import os
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

os.environ.update(
    HARBOR_TELEMETRY="0", LITELLM_LOCAL_MODEL_COST_MAP="True", LITELLM_TELEMETRY="False"
)


@pytest.fixture
def scripted():
    """Starts a loopback endpoint that gives these messages in turn. Returns URL and requests."""
    servers = []

    def start(messages):
        requests = []

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                requests.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
                message = messages[min(len(requests), len(messages)) - 1] | {"role": "assistant"}
                reply = {
                    "id": "scripted",
                    "object": "chat.completion",
                    "created": 0,
                    "model": "scripted",
                    "choices": [{"index": 0, "message": message, "finish_reason": "stop"}],
                    "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
                }
                self.send_response(200)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(json.dumps(reply).encode())

        servers.append(ThreadingHTTPServer(("127.0.0.1", 0), Handler))
        threading.Thread(target=servers[-1].serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{servers[-1].server_port}/v1", requests

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()
