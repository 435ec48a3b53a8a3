"""The learner's gRPC server, on a thread of its own: games in, acknowledgements and news out."""

import asyncio
import contextlib
import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future, ThreadPoolExecutor

import grpc
from grpc_health.v1.health_pb2_grpc import add_HealthServicer_to_server
from prometheus_client import Histogram

from infra.run.layout import Run
from infra.service import rpc, token_tls
from infra.service.access import Access
from infra.service.monitor import HealthService, Monitor
from infra.stubs import selfplay_pb2
from infra.stubs.selfplay_pb2 import (
    ExchangeResponse,
    GameRecord,
    GetChampionRequest,
    GetRecipeRequest,
    GetRecipeResponse,
)
from learner.intake.admission import Admission
from learner.intake.downloads import Downloads
from learner.intake.refusals import Refusals, Refused
from learner.intake.streams import CREDIT_GAMES, Arrival, Inbox, News, Stream, Streams

__all__ = ["CREDIT_GAMES", "News", "Server"]

SHARD_GAMES = 1024
SHARD_BYTES = 32 << 20
SHARD_SECONDS = 1.0  # how long a game waits for others to share its shard
# A young run improves only as fast as its games come back to it, so at first they wait less.
FIRST_SHARD_SECONDS, YOUNG_SECONDS = 0.2, 120
LATENCY_BUCKETS = (0.25, 0.5, 1, 1.5, 2, 3, 5, 10, 30, 120)

Take = Callable[[Sequence[GameRecord]], Sequence[Refused]]
"""Stores games durably, and returns those that it refuses."""


class Server:
    """The gRPC server. It listens at once, so a busy port shows, but is silent until `open`."""

    def __init__(
        self,
        address: rpc.Address,
        run_id: str,
        access: Access | None = None,
        monitor: Monitor | None = None,
    ) -> None:
        self.refusals = Refusals()
        self._access, self._monitor = access or Access(), monitor or Monitor()
        self._latency = self._monitor.metric(
            Histogram,
            "learner_acknowledge_seconds",
            "From reading a game to acknowledging it.",
            buckets=LATENCY_BUCKETS,
        )
        self._inbox = Inbox(SHARD_GAMES, SHARD_BYTES)
        admission = Admission(run_id, self._access, self.refusals)
        self._streams, self._downloads = Streams(admission, self._inbox), Downloads(admission)
        self._news: News | None = None
        self._take: Take | None = None
        self._closing = False
        self._storing = ThreadPoolExecutor(1)
        self._loop = asyncio.new_event_loop()
        self._failure: Exception | None = None
        bound: Future[rpc.Address] = Future()
        serve = self._serve(address, bound)
        self._thread = threading.Thread(
            target=lambda: self._loop.run_until_complete(serve), daemon=True
        )
        self._thread.start()
        self.address = bound.result()

    @property
    def actors(self) -> int:
        return len(self._streams.open)

    @property
    def streams(self) -> list[Stream]:
        return list(self._streams.open)

    def open(self, take: Take, run: Run | None = None) -> None:
        """`run` has the recipe and the champions, for actors that ask for them."""
        self._take, self._downloads.run = take, run

    def check(self) -> None:
        """Raise whatever has stopped games from being stored."""
        if self._failure:
            raise self._failure

    def announce(self, news: News) -> None:
        """Tell every actor, if it is new."""
        self.check()
        if news != self._news:
            self._news = self._downloads.news = news
            self._loop.call_soon_threadsafe(self._streams.tell, news)

    def announce_ending(self, reason: str | None) -> None:
        """An actor with no store has no other way to hear that the run is over."""
        if reason and self._news and not self._closing:
            self._loop.call_soon_threadsafe(self._streams.tell, self._news._replace(ending=reason))

    def close(self) -> None:
        """Store and acknowledge the games that have arrived, then stop."""
        self._closing = True
        self._loop.call_soon_threadsafe(self._inbox.full.set)
        self._thread.join()

    def __enter__(self) -> "Server":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    async def _serve(self, address: rpc.Address, bound: Future[rpc.Address]) -> None:
        server = grpc.aio.server(ThreadPoolExecutor(2), options=rpc.server_options())
        server.add_generic_rpc_handlers([self._handlers()])
        add_HealthServicer_to_server(HealthService(self._monitor), server)
        identity = self._access.identity
        if identity is None and (token := self._access.tls_token):
            derived = token_tls.credentials_of(token)
            identity = derived.key, derived.certificate
        try:
            credentials = identity and grpc.ssl_server_credentials([identity])
            bound.set_result(rpc.bind(server, address, credentials))
        except Exception as error:
            bound.set_exception(error)
            return
        await server.start()
        try:
            await self._store_games()
        except Exception as error:  # handed to the main thread, which decides what it means
            self._failure = error
        await server.stop(grace=0.2)

    def _handlers(self) -> grpc.GenericRpcHandler:
        handlers = {
            # Requests stay bytes until `Streams` parses them, so that it can refuse any that fail.
            "Exchange": grpc.stream_stream_rpc_method_handler(
                self._streams.exchange, response_serializer=ExchangeResponse.SerializeToString
            ),
            "GetRecipe": grpc.unary_unary_rpc_method_handler(
                self._downloads.get_recipe,
                GetRecipeRequest.FromString,
                GetRecipeResponse.SerializeToString,
            ),
            # Its responses are bytes already, which all the calls share.
            "GetChampion": grpc.unary_stream_rpc_method_handler(
                self._downloads.get_champion, GetChampionRequest.FromString
            ),
        }
        service = selfplay_pb2.DESCRIPTOR.services_by_name["LearnerService"].full_name
        return grpc.method_handlers_generic_handler(service, handlers)

    async def _store_games(self) -> None:
        started = due = time.monotonic()
        while True:
            if not self._closing:
                with contextlib.suppress(TimeoutError):
                    await asyncio.wait_for(self._inbox.full.wait(), max(0, due - time.monotonic()))
            closing, now = self._closing, time.monotonic()
            age = min(1, (now - started) / YOUNG_SECONDS)
            due = now + max(FIRST_SHARD_SECONDS, age * SHARD_SECONDS)
            if self._take is None:
                await asyncio.sleep(0.05)
            elif arrivals := self._inbox.take_all():
                await self._store_shard(self._take, arrivals)
            if closing:
                return

    async def _store_shard(self, take: Take, arrivals: list[Arrival]) -> None:
        too_large = f"it has more than {rpc.LARGEST_GAME_BYTES} bytes"
        records, refused = [], []
        for arrival in arrivals:
            if arrival.size > rpc.LARGEST_GAME_BYTES:
                refused.append(Refused(arrival.record, too_large, "oversized"))
            else:
                records.append(arrival.record)
        refused += await self._loop.run_in_executor(self._storing, take, records)
        for each in refused:
            self.refusals.add_game(each)
        reasons = {(each.record.actor, each.record.sequence): each.reason for each in refused}
        now = time.monotonic()
        for arrival in arrivals:
            game = arrival.record.actor, arrival.record.sequence
            self._streams.settle(arrival, reasons.get(game))
            self._latency.observe(now - arrival.time)
