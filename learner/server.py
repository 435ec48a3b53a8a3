"""The learner's gRPC server, on a thread of its own: games in, acknowledgements and news out."""

import asyncio
import contextlib
import threading
from collections.abc import AsyncIterator, Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from typing import NamedTuple

import grpc

from infra import rpc
from infra.errors import UserError
from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord, Refusal
from infra.stubs.selfplay_pb2_grpc import add_LearnerServiceServicer_to_server

SHARD_GAMES = 256
SHARD_SECONDS = 1.0  # how long a game waits for others to share its shard
QUEUED_GAMES = 4 * SHARD_GAMES  # beyond this, streams are not read
CREDIT_GAMES = SHARD_GAMES

Take = Callable[[Sequence[GameRecord]], Sequence[tuple[GameRecord, str]]]
"""Stores games durably, and returns those that it refuses, each with the reason."""


class News(NamedTuple):
    """What every actor is told."""

    credit: int
    champion: int
    revision: int
    resign_below: float | None


@dataclass(eq=False)
class Stream:
    actor: int
    acknowledged: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    has_news: asyncio.Event = field(default_factory=asyncio.Event)


class Server:
    """Listens from the start, so that a busy port shows at once, but is silent until `open`."""

    def __init__(self, address: rpc.Address, run_id: str) -> None:
        self._run_id = run_id
        self._streams: set[Stream] = set()
        self._news: News | None = None
        self._take: Take | None = None
        self._queue: asyncio.Queue[tuple[Stream, GameRecord]] = asyncio.Queue(QUEUED_GAMES)
        self._closing = asyncio.Event()
        self._loop = asyncio.new_event_loop()
        self._failure: Exception | None = None
        port: Future[int] = Future()
        serve = self._serve(address, port)
        self._thread = threading.Thread(
            target=lambda: self._loop.run_until_complete(serve), daemon=True
        )
        self._thread.start()
        self.address = address._replace(port=port.result())

    @property
    def actors(self) -> int:
        return len(self._streams)

    def open(self, take: Take) -> None:
        self._take = take

    def announce(self, news: News) -> None:
        """Tell every actor, if it is new. Raises whatever has stopped games from being stored."""
        if self._failure:
            raise self._failure
        if news != self._news:
            self._news = news
            self._loop.call_soon_threadsafe(self._wake_streams)

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        """Store and acknowledge the games that have arrived, then stop."""
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join()

    def _wake_streams(self) -> None:
        for stream in self._streams:
            stream.has_news.set()

    async def _serve(self, address: rpc.Address, port: Future[int]) -> None:
        server = grpc.aio.server(options=rpc.server_options())
        add_LearnerServiceServicer_to_server(self, server)
        try:
            port.set_result(server.add_insecure_port(str(address)))
        except RuntimeError:
            reason = "the port is in use, or the host is not this machine"
            port.set_exception(UserError(f"Cannot listen on {address}: {reason}. Choose another."))
            return
        await server.start()
        try:
            await self._store_games()
        except Exception as error:  # handed to the main thread, which decides what it means
            self._failure = error
        await server.stop(grace=0.2)

    async def _store_games(self) -> None:
        while True:
            closing = self._closing.is_set()
            if self._queue.qsize() < SHARD_GAMES:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._closing.wait(), SHARD_SECONDS)
            count = min(self._queue.qsize(), QUEUED_GAMES if closing else SHARD_GAMES)
            if count and self._take:
                await self._store_shard(
                    self._take, [self._queue.get_nowait() for _ in range(count)]
                )
            if closing:
                return
            await asyncio.sleep(0)

    async def _store_shard(self, take: Take, games: list[tuple[Stream, GameRecord]]) -> None:
        refused = await asyncio.to_thread(take, [record for _, record in games])
        reasons = {(record.actor, record.sequence): reason for record, reason in refused}
        for stream, record in games:
            if reason := reasons.get((record.actor, record.sequence)):
                stream.refusals.append(Refusal(sequence=record.sequence, reason=reason))
            stream.acknowledged = max(stream.acknowledged, record.sequence)
            stream.has_news.set()

    async def Exchange(  # noqa: N802 (gRPC chooses the name)
        self, requests: AsyncIterator[ExchangeRequest], context: grpc.aio.ServicerContext
    ) -> AsyncIterator[ExchangeResponse]:
        greeting = (await anext(requests, ExchangeRequest())).greeting
        if greeting.protocol != rpc.PROTOCOL:
            reason = f"it speaks protocol {greeting.protocol}, not {rpc.PROTOCOL}. Use one version."
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, reason)
        if greeting.run_id != self._run_id:
            reason = "it belongs to another run. Give both the same RUN."
            await context.abort(grpc.StatusCode.FAILED_PRECONDITION, reason)

        stream = Stream(greeting.actor)
        stream.has_news.set()
        self._streams.add(stream)
        reading = asyncio.create_task(self._read(stream, requests))
        try:
            while True:
                await stream.has_news.wait()
                stream.has_news.clear()
                if self._news is not None:
                    refusals, stream.refusals = stream.refusals, []
                    yield ExchangeResponse(
                        acknowledged=stream.acknowledged, refusals=refusals, **self._news._asdict()
                    )
        finally:
            reading.cancel()
            self._streams.discard(stream)

    async def _read(self, stream: Stream, requests: AsyncIterator[ExchangeRequest]) -> None:
        async for request in requests:
            request.game.actor = stream.actor  # a stream speaks for one actor only
            await self._queue.put((stream, request.game))
