"""A TCP relay between actors and their learner, which can cut connections and reads what passes.

It shares no code with either end, so what it saw acknowledged is evidence against both.
"""

import hashlib
import socket
import threading
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress

from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord

PREFACE_BYTES, FRAME_HEADER_BYTES, MESSAGE_HEADER_BYTES = 24, 9, 5
DATA_FRAME = 0
GREETING_TAG = b"\x0a"  # field 1, a message. The other requests begin with a number.


def fingerprint(record: GameRecord) -> bytes:
    return hashlib.sha256(record.SerializeToString(deterministic=True)).digest()


class Wiretap:
    def __init__(self) -> None:
        self.learner_port = 0
        self.sent: dict[tuple[int, int], bytes] = {}  # fingerprints, by actor and sequence
        self.resent = 0
        self.acknowledged: dict[int, int] = defaultdict(int)
        self.refused: set[tuple[int, int]] = set()
        self._sockets: list[socket.socket] = []
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def cut(self) -> None:
        sockets, self._sockets = self._sockets, []
        _close(*sockets)

    def close(self) -> None:
        _close(self._listener)
        self.cut()

    def _accept(self) -> None:
        with suppress(OSError):
            while True:
                self._relay(self._listener.accept()[0])

    def _relay(self, actor: socket.socket) -> None:
        try:
            learner = socket.create_connection(("127.0.0.1", self.learner_port))
        except OSError:
            return _close(actor)
        self._sockets += [actor, learner]
        actors: dict[int, int] = {}  # for each HTTP/2 stream

        def on_request(stream: int, data: bytes) -> None:
            if stream not in actors and not data.startswith(GREETING_TAG):
                return  # it asks for the recipe or a network
            request = ExchangeRequest.FromString(data)
            if request.HasField("greeting"):
                actors[stream] = request.greeting.actor
                return
            game = actors[stream], request.game.sequence
            self.resent += game in self.sent
            self.sent[game] = fingerprint(request.game)

        def on_response(stream: int, data: bytes) -> None:
            if stream not in actors:
                return
            response, sender = ExchangeResponse.FromString(data), actors[stream]
            self.acknowledged[sender] = max(self.acknowledged[sender], response.acknowledged)
            self.refused |= {(sender, refusal.sequence) for refusal in response.refusals}

        for ends in ((actor, learner, PREFACE_BYTES, on_request), (learner, actor, 0, on_response)):
            threading.Thread(target=_pump, args=ends, daemon=True).start()
        return None


def _pump(
    source: socket.socket, sink: socket.socket, preface: int, see: Callable[[int, bytes], None]
) -> None:
    bodies: dict[int, bytearray] = defaultdict(bytearray)
    with suppress(OSError), source.makefile("rb") as reader:
        sink.sendall(reader.read(preface))
        while len(header := reader.read(FRAME_HEADER_BYTES)) == FRAME_HEADER_BYTES:
            payload, stream = reader.read(int.from_bytes(header[:3])), int.from_bytes(header[5:])
            if header[3] == DATA_FRAME:
                bodies[stream] += payload
                for message in _whole_messages(bodies[stream]):
                    see(stream, message)
            sink.sendall(header + payload)
    _close(source, sink)


def _whole_messages(body: bytearray) -> Iterator[bytes]:
    start = MESSAGE_HEADER_BYTES
    while len(body) >= (end := start + int.from_bytes(body[1:start])):
        yield bytes(body[start:end])
        del body[:end]


def _close(*sockets: socket.socket) -> None:
    for each in sockets:
        with suppress(OSError):
            each.shutdown(socket.SHUT_RDWR)
        each.close()
