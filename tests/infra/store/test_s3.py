"""S3 servers that misbehave, as stand-ins on loopback. tests/deploy has a real one."""

import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from benchmarks.harness.minio import client_variables
from infra.errors import UserError
from infra.store import s3
from infra.store.folder import open_store


class Handler(BaseHTTPRequestHandler):
    def do_PUT(self):
        data, objects = self.rfile.read(int(self.headers["Content-Length"])), self.server.objects
        status = self.server.status_of(self.path, self.path in objects)
        if status == 200:
            objects[self.path] = data
        self.answer(status)

    def do_GET(self):
        data = self.server.objects.get(self.path)
        self.answer(404 if data is None else 200, data or b"")

    def do_DELETE(self):
        del self.server.objects[self.path]
        self.answer(204)

    def answer(self, status, body=b""):
        self.send_response(status)
        self.send_header("Content-Length", len(body))
        self.send_header("ETag", '"1"')
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.objects = {}
        for name, value in client_variables(f"http://127.0.0.1:{server.server_port}").items():
            monkeypatch.setenv(name, value)
        monkeypatch.setattr(s3, "RETRY_SECONDS", 0)
        threading.Thread(target=server.serve_forever, args=[0.05]).start()
        yield server
        server.shutdown()


@pytest.mark.parametrize("status", [200, 501], ids=["overwrites", "has no conditions"])
def test_a_server_without_create_only_writes_is_refused_before_anything_is_stored(server, status):
    server.status_of = lambda *_: status
    with pytest.raises(UserError, match="does not honour create-only"):
        open_store("s3://bucket/run").create("recipes/0", b"x")
    assert server.objects == {}


def test_a_write_that_races_another_is_a_failure_to_retry_and_not_a_defeat(server):
    server.status_of = lambda path, exists: 409 if "games" in path else 412 if exists else 200
    store = open_store("s3://bucket/run")
    with pytest.raises(OSError, match="under way"):
        store.create("games/0", b"x")
    assert [store.create("a/0", data) for data in (b"x", b"x", b"y")] == [True, True, False]


@pytest.mark.parametrize("mistake", ["s3://", "s3://Bucket/run", "s3://b1//x", "s3://b1/a/../b"])
def test_a_bad_address_is_named(mistake):
    with pytest.raises(UserError, match="s3://BUCKET/PREFIX"):
        open_store(mistake)


def test_an_endpoint_must_be_a_url(monkeypatch):
    monkeypatch.setenv("AWS_ENDPOINT_URL_S3", "127.0.0.1:9")
    with pytest.raises(UserError, match="must be a URL"):
        open_store("s3://bucket/run")
