"""What an operator sees of a running role: its gRPC health and its Prometheus metrics."""

import threading
import time
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from socket import AF_INET, AF_INET6
from socketserver import ThreadingMixIn
from typing import Any, TypeVar
from wsgiref.simple_server import WSGIRequestHandler, WSGIServer
from wsgiref.types import StartResponse, WSGIEnvironment

import grpc
from grpc_health.v1.health_pb2 import HealthCheckRequest, HealthCheckResponse
from grpc_health.v1.health_pb2_grpc import HealthServicer, add_HealthServicer_to_server
from prometheus_client import CollectorRegistry, ProcessCollector, make_wsgi_app
from prometheus_client.metrics import MetricWrapperBase

from infra.service import rpc
from infra.service.access import Access

STUCK_SECONDS = 15 * 60  # longer than any compilation
READY = "ready"

Metric = TypeVar("Metric", bound=MetricWrapperBase)


class Monitor:
    """A role reports here. Nothing is served until `serve_health` or `serve_metrics`."""

    def __init__(self, stop: threading.Event | None = None) -> None:
        self.stop = stop or threading.Event()
        self.ready = False
        self.registry = CollectorRegistry()
        ProcessCollector(registry=self.registry)
        self._pulsed_at: float | None = None
        self._health_server: grpc.Server | None = None  # which stops if nothing refers to it

    def metric(
        self, kind: type[Metric], name: str, meaning: str, *labels: str, **options: Any
    ) -> Metric:
        return kind(f"kosumi_{name}", meaning, labels, registry=self.registry, **options)

    def pulse(self) -> None:
        """Say that the role's loop is turning."""
        self._pulsed_at = time.monotonic()

    def is_serving(self, service: str) -> bool | None:
        """The empty name asks whether the role is alive. None for a name that is not known."""
        stuck = self._pulsed_at is not None and time.monotonic() > self._pulsed_at + STUCK_SECONDS
        return {"": not stuck, READY: self.ready and not self.stop.is_set()}.get(service)

    def serve_health(self, address: rpc.Address) -> rpc.Address:
        """This is plaintext and open, as the kubelet's probe can be nothing else."""
        self._health_server = grpc.server(ThreadPoolExecutor(2), options=rpc.server_options())
        add_HealthServicer_to_server(HealthService(self), self._health_server)
        address = rpc.bind(self._health_server, address)
        self._health_server.start()
        return address

    def serve_metrics(self, address: rpc.Address, access: Access) -> rpc.Address:
        metrics = make_wsgi_app(self.registry)

        def guarded(request: WSGIEnvironment, respond: StartResponse) -> Iterable[bytes]:
            if access.admits(request.get("HTTP_AUTHORIZATION")):
                return metrics(request, respond)
            respond("401 Unauthorized", [("WWW-Authenticate", "Bearer")])
            return [b"Send the header Authorization: Bearer TOKEN.\n"]

        class Server(ThreadingMixIn, WSGIServer):
            """An HTTP server with a thread for each request."""

            address_family = AF_INET6 if ":" in address.host else AF_INET
            daemon_threads = True

        try:
            server = Server((address.host.strip("[]"), address.port), _QuietHandler)
        except OSError:
            raise rpc.cannot_listen(address) from None
        server.set_app(guarded)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return address._replace(port=server.server_port)


class HealthService(HealthServicer):  # type: ignore[misc]
    """gRPC's health service, answered from a `Monitor`."""

    def __init__(self, monitor: Monitor) -> None:
        self._monitor = monitor

    def Check(self, request: HealthCheckRequest, context: Any) -> HealthCheckResponse:  # noqa: N802
        serving = self._monitor.is_serving(request.service)
        if serving is None:
            context.set_code(grpc.StatusCode.NOT_FOUND)
        return HealthCheckResponse(status="SERVING" if serving else "NOT_SERVING")


class _QuietHandler(WSGIRequestHandler):
    """A handler that logs no request."""

    timeout = 10  # seconds, so that an idle connection does not keep its thread

    def log_message(self, format: str, *args: Any) -> None:
        pass
