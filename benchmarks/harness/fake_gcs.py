"""A Cloud Storage bucket on loopback: enough of the JSON API for Google's own client.

It honours generation preconditions, paging and resumable uploads, and can be told to fail.
Point STORAGE_EMULATOR_HOST at `url`, and use gs://bucket/ANYTHING.
"""

import base64
import itertools
import json
import threading
import time
from collections import Counter, deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from urllib.parse import parse_qsl, unquote, urlsplit

import google_crc32c

BUCKET = "bucket"
PIECE_BYTES = 1 << 16
LOST_REPLY = "lost reply"  # the request takes effect, and then the connection is cut

Query = dict[str, str]
Reply = tuple[int, bytes, dict[str, Any]]  # the status, the body and the headers


class FakeGcs(ThreadingHTTPServer):
    def __init__(self, page_size: int = 1000) -> None:
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.page_size = page_size
        self.objects: dict[str, tuple[int, bytes]] = {}  # name: (generation, data)
        self.requests = Counter[str]()  # by kind
        self.faults = deque[int | str | None]()  # for the next requests: a status, or LOST_REPLY
        self.outage: int | None = None  # a status for every request
        self.bytes_per_second: float | None = None  # at which requests are read
        self.uploads: dict[str, tuple[str, Query, bytes]] = {}
        self.serial = itertools.count(1)
        self.lock = threading.Lock()

    def __enter__(self) -> "FakeGcs":
        threading.Thread(target=self.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: Any) -> None:
        self.shutdown()
        self.server_close()

    def handle_error(self, request: Any, client_address: Any) -> None:
        """Clients get killed in the middle of requests."""


class Handler(BaseHTTPRequestHandler):
    server: FakeGcs
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_: Any) -> None:
        pass

    def respond(self) -> None:
        size = int(self.headers.get("Content-Length", 0))
        body, gcs = self.receive(size), self.server
        if len(body) < size:
            return
        with gcs.lock:
            fault = gcs.outage or (gcs.faults.popleft() if gcs.faults else None)
            status, data, headers = failure(fault) if isinstance(fault, int) else self.route(body)
        if fault == LOST_REPLY:
            self.close_connection = True
            return
        self.send_response(status)
        for name, value in {"Content-Length": len(data), **headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    do_GET = do_POST = do_PUT = do_DELETE = respond  # noqa: N815

    def receive(self, size: int) -> bytes:
        pieces = []
        for start in range(0, size, PIECE_BYTES):
            pieces.append(self.rfile.read(min(PIECE_BYTES, size - start)))
            if self.server.bytes_per_second:
                time.sleep(len(pieces[-1]) / self.server.bytes_per_second)
        return b"".join(pieces)

    def route(self, body: bytes) -> Reply:
        url, gcs = urlsplit(self.path), self.server
        query = dict(parse_qsl(url.query))
        bucket, is_object, name = url.path.partition("/b/")[2].partition("/o")
        bucket, name = unquote(bucket), unquote(name[1:])
        if bucket != BUCKET or not is_object:
            gcs.requests["other"] += 1
            return failure(404 if bucket != BUCKET else 403)
        if self.command in ("POST", "PUT"):
            gcs.requests["write"] += 1
            return self.upload(query, body)
        if not name:
            gcs.requests["list"] += 1
            return self.listing(query)
        gcs.requests["delete" if self.command == "DELETE" else "read"] += 1
        if name not in gcs.objects:
            return failure(404)
        generation, data = gcs.objects[name]
        if int(query.get("generation", generation)) != generation:
            return failure(404)
        if self.command == "DELETE":
            del gcs.objects[name]
            return 204, b"", {}
        if query.get("alt") == "media":
            hashes = f"crc32c={checksum(data)}"
            return 200, data, {"x-goog-generation": generation, "x-goog-hash": hashes}
        return self.described(name)

    def listing(self, query: Query) -> Reply:
        gcs, start = self.server, query.get("pageToken") or query.get("startOffset", "")
        names = sorted(
            n for n in gcs.objects if n.startswith(query.get("prefix", "")) and n >= start
        )
        items = [{"name": n, "size": str(len(gcs.objects[n][1]))} for n in names[: gcs.page_size]]
        page: dict[str, Any] = {"items": items}
        if len(names) > gcs.page_size:
            page["nextPageToken"] = names[gcs.page_size]
        return answer(200, page)

    def upload(self, query: Query, body: bytes) -> Reply:
        gcs = self.server
        if query.get("uploadType") == "multipart":
            boundary = f"--{self.headers.get_param('boundary')}".encode()
            about, data = (p.partition(b"\r\n\r\n")[2][:-2] for p in body.split(boundary)[1:3])
            return self.put(json.loads(about)["name"], data, query)
        if "upload_id" not in query:
            gcs.uploads[session := str(next(gcs.serial))] = json.loads(body)["name"], query, b""
            return 200, b"", {"Location": f"{gcs.url}/upload/b/{BUCKET}/o?upload_id={session}"}
        name, conditions, data = gcs.uploads[query["upload_id"]]
        span, total = self.headers["Content-Range"].removeprefix("bytes ").split("/")
        if span != "*":
            data = data[: int(span.split("-")[0])] + body
        gcs.uploads[query["upload_id"]] = name, conditions, data
        if total == "*" or len(data) < int(total):
            return 308, b"", {"Range": f"bytes=0-{len(data) - 1}"}
        return self.put(name, data, conditions)

    def put(self, name: str, data: bytes, conditions: Query) -> Reply:
        generation, _ = self.server.objects.get(name, (0, None))
        if int(conditions.get("ifGenerationMatch", generation)) != generation:
            return failure(412)
        self.server.objects[name] = next(self.server.serial), data
        return self.described(name)

    def described(self, name: str) -> Reply:
        generation, data = self.server.objects[name]
        return answer(200, {"name": name, "generation": str(generation), "crc32c": checksum(data)})


def checksum(data: bytes) -> str:
    return base64.b64encode(google_crc32c.value(data).to_bytes(4)).decode()


def answer(status: int, content: object) -> Reply:
    return status, json.dumps(content).encode(), {"Content-Type": "application/json"}


def failure(status: int) -> Reply:
    return answer(status, {"error": {"code": status, "message": f"fake failure {status}"}})
