"""Addresses, and the gRPC options that both ends must agree on."""

import ipaddress
from typing import NamedTuple

from infra.errors import UserError

PROTOCOL = 1
DEFAULT_ADDRESS = "127.0.0.1:50051"
LARGEST_PORT = 65535
LARGEST_MESSAGE_BYTES = 4 << 20
KEEPALIVE_MS = 20_000

Options = list[tuple[str, int]]


class Address(NamedTuple):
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


def server_options() -> Options:
    return [
        ("grpc.so_reuseport", 0),  # or a second learner would silently share the port
        ("grpc.max_receive_message_length", LARGEST_MESSAGE_BYTES),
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
