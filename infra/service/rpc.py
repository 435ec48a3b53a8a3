"""Addresses, and the gRPC options that both ends must agree on."""

import ipaddress
from typing import Any, NamedTuple

from infra.errors import UserError

PROTOCOL = 1
DEFAULT_ADDRESS = "127.0.0.1:50051"
LARGEST_PORT = 65535
LARGEST_MESSAGE_BYTES = 4 << 20
LARGEST_GAME_BYTES = 3 << 20  # the longest 19x19 game, with full targets, has 2.1 MB
READ_AHEAD_BYTES = 64 << 10  # on each stream
MOST_STREAMS = 16_384
KEEPALIVE_MS = 20_000
OTHER_RUN = "it belongs to another run. Give both the same RUN."

Options = list[tuple[str, int]]


class Address(NamedTuple):
    """A host and a port."""

    host: str
    port: int

    @staticmethod
    def parse(text: str) -> "Address":
        host, _, port = text.rpartition(":")
        if not host or not port.isdecimal() or int(port) > LARGEST_PORT:
            raise UserError(
                f"{text!r} is not an address. Give HOST:PORT, such as {DEFAULT_ADDRESS}."
            )
        return Address(host, int(port))

    @property
    def is_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.host.strip("[]")).is_loopback
        except ValueError:
            return self.host == "localhost"

    def __str__(self) -> str:
        return f"{self.host}:{self.port}"


def bind(server: Any, address: Address, credentials: Any = None) -> Address:
    """Give a gRPC server its port, and return the address that it got."""
    try:
        if credentials is None:
            return address._replace(port=server.add_insecure_port(str(address)))
        return address._replace(port=server.add_secure_port(str(address), credentials))
    except RuntimeError:
        raise cannot_listen(address) from None


def cannot_listen(address: Address) -> UserError:
    reason = "the port is in use, or the host is not this machine"
    return UserError(f"Cannot listen on {address}: {reason}. Choose another.")


def server_options() -> Options:
    return [
        ("grpc.so_reuseport", 0),  # or a second learner would silently share the port
        ("grpc.max_receive_message_length", LARGEST_MESSAGE_BYTES),
        # After a restart all actors call at once, and by default some would be turned away.
        ("grpc.server.max_pending_requests", 2 * MOST_STREAMS),
        ("grpc.server.max_pending_requests_hard_limit", 2 * MOST_STREAMS),
        ("grpc.server_max_unrequested_time_in_server", 600),  # seconds
        ("grpc.http2.bdp_probe", 0),  # or buffers would grow to megabytes for each stream
        ("grpc.http2.lookahead_bytes", READ_AHEAD_BYTES),
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.http2.min_ping_interval_without_data_ms", KEEPALIVE_MS // 2),
    ]


def channel_options(address: Address) -> Options:
    return [
        ("grpc.keepalive_time_ms", KEEPALIVE_MS),
        ("grpc.http2.max_pings_without_data", 0),
        ("grpc.initial_reconnect_backoff_ms", 200),
        ("grpc.max_reconnect_backoff_ms", 2000),  # by default this grows to two minutes
        ("grpc.enable_http_proxy", int(not address.is_loopback)),
    ]
