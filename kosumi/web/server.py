"""What both web applications share: who may come in, the static files, and the server's thread."""

import socket
import threading
from collections.abc import Awaitable, Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import uvicorn
from fastapi import FastAPI, HTTPException, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBasic
from fastapi.staticfiles import StaticFiles

from board.errors import GameError
from board.records.writer import RecordWriter
from infra.errors import UserError
from infra.service.access import Access
from infra.service.rpc import Address, cannot_listen

STATIC = Path(__file__).with_name("static")
LARGEST_REQUEST_BYTES, LARGEST_UPLOAD_BYTES = 1 << 20, 8 << 20
LOOPBACK_NAMES = "localhost", "127.0.0.1", "[::1]"
MOST_CONNECTIONS = 200
STOP_SECONDS = 2
HEADERS = {
    # No script, style or request from anywhere else, whatever text a page is given.
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'; base-uri 'none'",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-cache",
}


def new_app(page: str, access: Access | None = None) -> FastAPI:
    app, access = FastAPI(openapi_url=None, max_body_size=LARGEST_REQUEST_BYTES), access or Access()
    app.state.hosts = list(LOOPBACK_NAMES)
    if not (access.token or access.insecure):
        # A site that the user visits could point its own name at loopback, and read these pages.
        app.add_middleware(TrustedHostMiddleware, allowed_hosts=app.state.hosts)
    app.mount("/static", StaticFiles(directory=STATIC))
    app.get("/")(lambda: FileResponse(STATIC / page))

    @app.middleware("http")
    async def guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
        response = await _refusal(request, access) or await answer(request)
        response.headers.update(HEADERS)
        return response

    @app.exception_handler(UserError)
    @app.exception_handler(GameError)
    def mistake(_: Request, error: Exception) -> Response:
        return _error(400, str(error))

    @app.exception_handler(OSError)
    def outage(_: Request, error: OSError) -> Response:
        return _error(503, f"Cannot read the store: {error.strerror or error}.")

    @app.exception_handler(RequestValidationError)
    def invalid(_: Request, error: RequestValidationError) -> Response:
        fault = error.errors()[0]
        return _error(422, f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.")

    return app


def download(data: bytes, name: str, writer: RecordWriter) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{name}{writer.suffix}"'}
    return Response(data, media_type=writer.media_type, headers=disposition)


def listen(address: Address, or_any_port: bool = False) -> socket.socket:
    family = socket.AF_INET6 if ":" in address.host else socket.AF_INET
    try:
        return socket.create_server((address.host.strip("[]"), address.port), family=family)
    except OSError:
        if or_any_port:
            return listen(address._replace(port=0))
        raise cannot_listen(address) from None


def url_of(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


@contextmanager
def serving(app: FastAPI, listener: socket.socket) -> Iterator[None]:
    app.state.hosts.append(listener.getsockname()[0])  # which may be another of loopback's
    settings: dict[str, Any] = {"log_config": None, "log_level": "error", "lifespan": "off"}
    server = uvicorn.Server(uvicorn.Config(app, limit_concurrency=MOST_CONNECTIONS, **settings))
    thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
    thread.start()
    try:
        yield
    finally:
        server.should_exit = server.force_exit = True
        thread.join(STOP_SECONDS)


async def _refusal(request: Request, access: Access) -> Response | None:
    authorization = request.headers.get("authorization")
    with suppress(HTTPException):  # a browser can only ask for a name and a password
        if signed_in := await HTTPBasic()(request):
            authorization = f"Bearer {signed_in.password}"
    if not access.admits(authorization):
        challenge = {"WWW-Authenticate": 'Basic realm="Kosumi"'}
        return _error(401, "Sign in with any name, and the token as the password.", challenge)
    site = request.headers.get("sec-fetch-site", "same-origin")
    if request.method == "POST" and site != "same-origin":
        return _error(403, "Only this page may ask for that.")
    return None


def _error(status: int, detail: str, headers: dict[str, str] | None = None) -> Response:
    return JSONResponse({"detail": detail}, status, headers)
