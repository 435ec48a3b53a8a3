"""The learner's side of each actor's stream: who is admitted, and how fast it may send."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator
from dataclasses import dataclass, field
from typing import NamedTuple

import grpc
from google.protobuf.message import DecodeError

from infra.run.records import move_count
from infra.service import rpc
from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord, Refusal
from learner.intake.admission import Admission
from learner.intake.refusals import Cause

CREDIT_GAMES = 1024  # that one stream may have unacknowledged
MOST_GAMES_PER_SECOND = 2000  # from one stream
GREETING_SECONDS = 30
LONGEST_HOST = 64

logger = logging.getLogger(__name__)


class News(NamedTuple):
    """What every actor is told."""

    credit: int
    champion: int
    revision: int
    resign_below: float | None
    ending: str | None = None


@dataclass(eq=False)
class Stream:
    """One actor's connection, and how far its games have got."""

    actor: int
    host: str = ""
    positions: int = 0  # in the games that were stored
    acknowledged: int = 0
    refusals: list[Refusal] = field(default_factory=list)
    received: int = 0  # this and the next two count games
    settled: int = 0  # stored or refused
    answered: int = 0
    breach: tuple[Cause, str] | None = None  # what ends the stream
    has_news: asyncio.Event = field(default_factory=asyncio.Event)
    was_answered: asyncio.Event = field(default_factory=asyncio.Event)


class Arrival(NamedTuple):
    """A game that has been read from a stream."""

    stream: Stream
    record: GameRecord
    size: int  # in bytes
    time: float


class Inbox:
    """Games that wait for a shard. When it is full, streams take turns and gRPC holds them."""

    def __init__(self, most_games: int, most_bytes: int) -> None:
        self.full = asyncio.Event()
        self._most_games, self._most_bytes = most_games, most_bytes
        self._arrivals: list[Arrival] = []
        self._bytes = 0
        self._turn, self._emptied = asyncio.Lock(), asyncio.Event()

    async def put(self, arrival: Arrival) -> None:
        async with self._turn:
            while self.full.is_set():
                self._emptied.clear()
                await self._emptied.wait()
            self._arrivals.append(arrival)
            self._bytes += arrival.size
            if len(self._arrivals) >= self._most_games or self._bytes >= self._most_bytes:
                self.full.set()

    def take_all(self) -> list[Arrival]:
        arrivals, self._arrivals, self._bytes = self._arrivals, [], 0
        self.full.clear()
        self._emptied.set()
        return arrivals


class Streams:
    """All open streams, with their backpressure. This runs on the server's event loop."""

    def __init__(self, admission: Admission, inbox: Inbox) -> None:
        self.open: set[Stream] = set()
        self._admission, self._inbox = admission, inbox
        self._news: News | None = None
        self._has_credit = asyncio.Event()

    def tell(self, news: News) -> None:
        """`resign_below` moves with each shard, so it waits for an answer that is due anyway."""
        old, self._news = self._news, news
        (self._has_credit.set if news.credit else self._has_credit.clear)()
        if old is None or news != old._replace(resign_below=news.resign_below):
            for stream in self.open:
                stream.has_news.set()

    def settle(self, arrival: Arrival, refusal: str | None) -> None:
        stream, sequence = arrival.stream, arrival.record.sequence
        if refusal:
            stream.refusals.append(Refusal(sequence=sequence, reason=refusal))
        else:
            stream.positions += move_count(arrival.record)
        stream.acknowledged = max(stream.acknowledged, sequence)
        stream.settled += 1
        stream.has_news.set()

    async def exchange(self, _: AsyncIterator[bytes], context: grpc.aio.ServicerContext) -> None:
        stream = await self._admit(context)
        stream.has_news.set()
        self.open.add(stream)
        logger.info("Actor %016x has joined, which makes %d.", stream.actor, len(self.open))
        reading = asyncio.create_task(self._read(stream, context))
        try:
            while True:
                await stream.has_news.wait()
                stream.has_news.clear()
                if self._news is not None:
                    await self._answer(stream, self._news, context)
                if stream.breach and stream.answered == stream.received:
                    code = grpc.StatusCode.INVALID_ARGUMENT
                    await self._admission.turn_away(context, code, stream.actor, *stream.breach)
        finally:
            reading.cancel()
            self.open.discard(stream)
            logger.info(
                "Actor %016x has left, after %d games. That leaves %d.",
                *(stream.actor, stream.received, len(self.open)),
            )

    async def _admit(self, context: grpc.aio.ServicerContext) -> Stream:
        await self._admission.check_token(context)
        try:
            data = await asyncio.wait_for(context.read(), GREETING_SECONDS)
            greeting = ExchangeRequest.FromString(data or b"").greeting
        except DecodeError:
            greeting = ExchangeRequest().greeting
        except TimeoutError:
            await context.abort(grpc.StatusCode.DEADLINE_EXCEEDED, "it sent no greeting.")
        await self._admission.check_protocol(context, greeting.protocol, greeting.actor)
        await self._admission.check_run(context, greeting.run_id, greeting.actor)
        if len(self.open) >= rpc.MOST_STREAMS:
            reason = f"it has {rpc.MOST_STREAMS} actors already, which is the limit."
            await context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, reason)
        return Stream(greeting.actor, greeting.host[:LONGEST_HOST])

    async def _answer(self, stream: Stream, news: News, context: grpc.aio.ServicerContext) -> None:
        refusals, stream.refusals, settled = stream.refusals, [], stream.settled
        await context.write(
            ExchangeResponse(acknowledged=stream.acknowledged, refusals=refusals, **news._asdict())
        )
        stream.answered = settled
        stream.was_answered.set()

    async def _read(self, stream: Stream, context: grpc.aio.ServicerContext) -> None:
        sequence, due, grace = 0, 0.0, CREDIT_GAMES
        while (data := await context.read()) is not grpc.aio.EOF:
            try:
                record = ExchangeRequest.FromString(data).game
            except DecodeError:
                record = GameRecord()
            if record.sequence <= sequence:  # so it cannot be refused by its number
                stream.breach = "malformed", "it sent something other than a later game."
                stream.has_news.set()
                return
            sequence, now = record.sequence, time.monotonic()
            record.actor = stream.actor  # a stream speaks for one actor only
            stream.received += 1
            await self._inbox.put(Arrival(stream, record, len(data), now))

            # These limits hold whether or not the actor heeds its credit. The grace is for games
            # that were on their way when it was withdrawn, and for those of an actor that leaves.
            due = max(due, now - 1) + 1 / MOST_GAMES_PER_SECOND
            if due > now:
                await asyncio.sleep(due - now)
            while stream.received - stream.answered >= CREDIT_GAMES:
                stream.was_answered.clear()
                await stream.was_answered.wait()
            grace = CREDIT_GAMES if self._has_credit.is_set() else grace - 1
            if grace <= 0:
                await self._has_credit.wait()
