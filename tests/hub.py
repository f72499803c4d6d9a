"""A stand-in for the hub, on this computer, that misbehaves as it is told to."""

import hashlib
import http.server
import threading
from contextlib import contextmanager, suppress
from unittest.mock import patch

PAGE = b"<html>Sign in to use this network</html>"
CUT = 300_000


class _Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        hub = self.server
        hub.requests.append((self.command, self.path, self.headers))
        fault = hub.faults.pop(0) if hub.faults else hub.always
        start = int(self.headers.get("Range", "bytes=0-")[6:].partition("-")[0])
        if fault == "no ranges":
            start = 0
        status, body, size = 206 if start else 200, hub.content[start:], len(hub.content)
        headers = {"ETag": f'"{hashlib.sha256(hub.content).hexdigest()}"'}
        if isinstance(fault, int) or not body:
            status, body, headers = fault or 416, b"", {"Retry-After": hub.rest}
        elif fault == "page":
            status, body, headers = 200, PAGE, {}
        elif fault == "changed":
            body = body[:-1] + b"?"
        if status == 206:
            headers["Content-Range"] = f"bytes {start}-{size - 1}/{size}"
        self.send_response(status)
        for name, value in {**headers, "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command == "GET":
            with suppress(OSError):
                self.wfile.write(body[:CUT] if fault in ("cut", "stall") else body)
                if fault == "stall":
                    hub.released.wait(60)
                    self.wfile.write(body[CUT:])

    do_HEAD = do_GET

    def log_message(self, *_):
        pass


@contextmanager
def serving(content, data_folder):
    """Each request takes the next of `faults`, and then `always`: a status, or a word above."""
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), _Handler) as hub:
        hub.content, hub.faults, hub.always, hub.rest = content, [], None, 0
        hub.requests, hub.released = [], threading.Event()
        hub.url = f"http://127.0.0.1:{hub.server_port}"
        threading.Thread(target=hub.serve_forever, args=(0.01,)).start()
        places = {"ORANGE_CRACKS_DATA": str(data_folder), "ORANGE_CRACKS_WEIGHTS": ""}
        try:
            with patch.dict("os.environ", HF_ENDPOINT=hub.url, **places):
                yield hub
        finally:
            hub.released.set()
            hub.shutdown()


def starts(hub):
    """The byte from which each download began."""
    asked = [headers for method, _, headers in hub.requests if method == "GET"]
    return [int(headers.get("Range", "bytes=0-")[6:-1]) for headers in asked]
