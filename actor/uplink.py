"""An actor's stream to the learner, which keeps each game until it is acknowledged."""

import logging
import socket
import threading
from collections import deque
from collections.abc import Callable, Iterator

import grpc

from actor.connection import Connection
from infra.errors import KosumiError
from infra.service import rpc
from infra.service.access import Access
from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord, Greeting
from infra.stubs.selfplay_pb2_grpc import LearnerServiceStub
from infra.text import printable

RETRY_SECONDS = 0.5

logger = logging.getLogger(__name__)


class Uplink:
    """An actor's stream. It connects, reconnects and resends on a thread of its own."""

    def __init__(
        self, address: rpc.Address, run_id: str, actor: int, access: Access | None = None
    ) -> None:
        self.news: ExchangeResponse | None = None  # the learner's latest
        self.is_connected = False
        self.on_refusal: Callable[[], None] = lambda: None
        self._learner = Connection(address, access)
        host = printable(socket.gethostname())
        self._greeting = Greeting(protocol=rpc.PROTOCOL, run_id=run_id, actor=actor, host=host)
        self._channel = self._learner.channel()
        self._flushing = False
        self._changed = threading.Condition()
        self._unacknowledged: deque[GameRecord] = deque()
        self.sent = 0
        self._stream = 0  # counts connections, so that the sender of a dead one can tell
        self._rejection: KosumiError | None = None
        self._closed = threading.Event()
        self._thread = threading.Thread(target=self._stay_connected, daemon=True)
        self._thread.start()

    @property
    def backlog(self) -> int:
        return len(self._unacknowledged)

    def send(self, record: GameRecord) -> None:
        if record.ByteSize() > rpc.LARGEST_GAME_BYTES:  # it might break every stream that it met
            logger.warning("Dropped a game of more than %d bytes.", rpc.LARGEST_GAME_BYTES)
            self.on_refusal()
            return
        with self._changed:
            self.sent += 1
            record.actor, record.sequence = self._greeting.actor, self.sent
            self._unacknowledged.append(record)
            self._changed.notify_all()

    def wait_until(self, condition: Callable[[], bool], seconds: float) -> bool:
        with self._changed:
            met = self._changed.wait_for(lambda: bool(self._rejection) or condition(), seconds)
        if self._rejection:
            raise self._rejection
        return met

    def close(self, flush_seconds: float = 0) -> None:
        """A learner that gives no credit still takes the last games of an actor that leaves."""
        with self._changed:
            self._flushing = True
            self._changed.notify_all()
            self._changed.wait_for(lambda: self._rejection or not self.backlog, flush_seconds)
        self._closed.set()
        self._channel.close()
        self._thread.join()

    def _stay_connected(self) -> None:
        stub, complained = LearnerServiceStub(self._channel), False
        while not self._closed.is_set() and not self._rejection:
            try:
                requests = self._requests(self._stream)
                for response in stub.Exchange(requests, metadata=self._learner.metadata):
                    self._receive(response)
                    complained = False
            except ValueError:  # the channel was closed just now
                return
            except grpc.RpcError as error:
                self.is_connected = False
                self._rejection = self._learner.refusal(error)
                if not (self._rejection or complained or self._closed.is_set()):
                    address, trouble = self._learner.address, self._learner.trouble(error)
                    logger.info("Waiting for the learner at %s: %s", address, trouble)
                    complained = True
            with self._changed:
                self._stream, self.is_connected = self._stream + 1, False
                self._changed.notify_all()
            self._closed.wait(RETRY_SECONDS)

    def _receive(self, response: ExchangeResponse) -> None:
        for refusal in response.refusals:
            logger.warning("The learner refused game %d: %s.", refusal.sequence, refusal.reason)
            self.on_refusal()
        with self._changed:
            if not self.is_connected:
                logger.info("Joined the learner at %s.", self._learner.address)
            self.news, self.is_connected = response, True
            while (
                self._unacknowledged and self._unacknowledged[0].sequence <= response.acknowledged
            ):
                self._unacknowledged.popleft()
            self._changed.notify_all()

    def _requests(self, stream: int) -> Iterator[ExchangeRequest]:
        yield ExchangeRequest(greeting=self._greeting)
        sent = 0
        while True:
            with self._changed:
                while self._stream == stream and (record := self._next_after(sent)) is None:
                    self._changed.wait()
                if self._stream != stream:
                    return
            assert record is not None
            sent = record.sequence
            yield ExchangeRequest(game=record)

    def _next_after(self, sent: int) -> GameRecord | None:
        if self.news is None or not self._unacknowledged:
            return None
        in_flight = max(0, sent + 1 - self._unacknowledged[0].sequence)
        may_send = in_flight < self.backlog and (in_flight < self.news.credit or self._flushing)
        return self._unacknowledged[in_flight] if may_send else None
