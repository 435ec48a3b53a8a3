"""Two network namespaces of our own, joined by a link that delays, loses and cuts packets.

This needs Linux, iproute2 and root. The link is a TUN device at each end and a relay between them,
so it does not depend on the kernel's netem. Neither namespace has a route to anywhere else.
"""

import fcntl
import os
import random
import select
import struct
import subprocess
import threading
import time
from collections import deque
from contextlib import ExitStack

SET_INTERFACE, PLAIN_TUN = 0x400454CA, 0x1001  # TUNSETIFF; IFF_TUN | IFF_NO_PI
ADDRESSES = "192.0.2.1", "192.0.2.2"  # from the range that is kept for examples


class Link(ExitStack):
    """`within[side]` begins a command that runs at one end."""

    def __init__(self, delay: float, loss: float) -> None:
        """Each applies in both directions."""
        super().__init__()
        self.is_cut, self._delay, self._loss = False, delay, loss
        self._names = [f"kosumi{os.getpid()}{side}" for side in "ab"]
        self.within = [["ip", "netns", "exec", name] for name in self._names]

    def __enter__(self) -> "Link":
        with ExitStack() as stack:
            ends = [self._end(stack, *each) for each in zip(self._names, ADDRESSES, strict=True)]
            closed = threading.Event()
            (relay := threading.Thread(target=self._relay, args=(ends, closed))).start()
            stack.callback(relay.join)
            stack.callback(closed.set)
            self.push(stack.pop_all())
        return self

    def _end(self, stack: ExitStack, name: str, address: str) -> int:
        _ip("netns", "add", name)
        stack.callback(_ip, "netns", "delete", name)
        stack.callback(os.close, device := os.open("/dev/net/tun", os.O_RDWR))
        fcntl.ioctl(device, SET_INTERFACE, struct.pack("16sH", name.encode(), PLAIN_TUN))
        _ip("link", "set", name, "netns", name)
        _ip("-n", name, "address", "add", f"{address}/30", "dev", name)
        for interface in (name, "lo"):
            _ip("-n", name, "link", "set", interface, "up")
        return device

    def _relay(self, ends: list[int], closed: threading.Event) -> None:
        flying: deque[tuple[float, int, bytes]] = deque()
        while not closed.is_set():
            pause = max(0, flying[0][0] - time.monotonic()) if flying else self._delay
            for end in select.select(ends, [], [], pause)[0]:
                packet = os.read(end, 1 << 16)
                if not self.is_cut and random.random() >= self._loss:
                    flying.append((time.monotonic() + self._delay, sum(ends) - end, packet))
            while flying and flying[0][0] <= time.monotonic():
                os.write(*flying.popleft()[1:])


def _ip(*arguments: str) -> None:
    subprocess.run(["ip", *arguments], check=True)
