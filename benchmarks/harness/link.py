"""Network namespaces of our own, joined by a network that delays, loses and cuts packets.

This needs Linux, iproute2 and root. Each namespace has a TUN device, and a relay routes among them,
so it does not depend on the kernel's netem. No namespace has a route to anywhere else, and the
machine's own network is not changed.
"""

import ctypes
import fcntl
import os
import random
import select
import socket
import struct
import subprocess
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path

SET_INTERFACE, PLAIN_TUN = 0x400454CA, 0x1001  # TUNSETIFF; IFF_TUN | IFF_NO_PI
DEVICE = "link0"
DESTINATION = slice(16, 20)  # in an IPv4 header
IDLE_SECONDS = 0.1


class Link(ExitStack):
    """`within[host]` begins a command that runs on the host at `addresses[host]`."""

    def __init__(self, hosts: int, delay: float = 0, loss: float = 0) -> None:
        """The delay and the loss apply in each direction."""
        super().__init__()
        self.is_cut, self._delay, self._loss = False, delay, loss
        self._names = [f"kosumi{os.getpid()}-{host}" for host in range(hosts)]
        self.addresses = [f"192.0.2.{host + 1}" for host in range(hosts)]  # kept for examples
        self.within = [["ip", "netns", "exec", name] for name in self._names]

    def __enter__(self) -> "Link":
        with ExitStack() as stack:
            devices = {
                socket.inet_aton(address): self._add_host(stack, name, address)
                for name, address in zip(self._names, self.addresses, strict=True)
            }
            closed = threading.Event()
            (relay := threading.Thread(target=self._relay, args=(devices, closed))).start()
            stack.callback(relay.join)
            stack.callback(closed.set)
            self.push(stack.pop_all())
        return self

    def _add_host(self, stack: ExitStack, name: str, address: str) -> int:
        _ip("netns", "add", name)
        stack.callback(_ip, "netns", "delete", name)
        with ThreadPoolExecutor(1) as thread:  # which stays in that namespace, and so must end
            device = thread.submit(_make_device_in, name).result()
        stack.callback(os.close, device)
        _ip("-n", name, "address", "add", f"{address}/24", "dev", DEVICE)
        for interface in (DEVICE, "lo"):
            _ip("-n", name, "link", "set", interface, "up")
        return device

    def _relay(self, devices: dict[bytes, int], closed: threading.Event) -> None:
        flying: deque[tuple[float, int, bytes]] = deque()
        while not closed.is_set():
            pause = max(0, flying[0][0] - time.monotonic()) if flying else IDLE_SECONDS
            for source in select.select(list(devices.values()), [], [], pause)[0]:
                packet = os.read(source, 1 << 16)
                destination = devices.get(packet[DESTINATION])
                if destination and not self.is_cut and random.random() >= self._loss:
                    flying.append((time.monotonic() + self._delay, destination, packet))
            while flying and flying[0][0] <= time.monotonic():
                os.write(*flying.popleft()[1:])


def _make_device_in(namespace: str) -> int:
    with Path("/run/netns", namespace).open() as handle:
        if ctypes.CDLL(None, use_errno=True).setns(handle.fileno(), 0):
            raise OSError(ctypes.get_errno(), f"cannot enter {namespace}")
    device = os.open("/dev/net/tun", os.O_RDWR)
    fcntl.ioctl(device, SET_INTERFACE, struct.pack("16sH", DEVICE.encode(), PLAIN_TUN))
    return device


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)
