"""The recipe and the champion, for actors that cannot read the store.

Each is read once and shared by all who ask. A network goes out in chunks, of which only so many are
on their way at once, so the learner's memory does not depend on how many actors are fetching.
"""

import asyncio
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import grpc

from infra.errors import KosumiError
from infra.run.layout import Run
from infra.store.envelope import seal
from infra.stubs.selfplay_pb2 import (
    GetChampionRequest,
    GetChampionResponse,
    GetRecipeRequest,
    GetRecipeResponse,
)
from learner.intake.admission import Admission
from learner.intake.streams import News
from nets.file import first_intact

CHUNK_BYTES = 256 << 10
MOST_CHUNKS_IN_FLIGHT = 32
CHUNK_SECONDS = 60  # after which an actor that does not read gives up its place


class HeldChampion(NamedTuple):
    """A champion's file, as the messages that carry it."""

    number: int
    steps: int
    messages: list[bytes]


class Downloads:
    """The handlers of `GetRecipe` and `GetChampion`. This runs on the server's event loop."""

    def __init__(self, admission: Admission) -> None:
        self.run: Run | None = None
        self.news: News | None = None
        self._admission = admission
        self._reader, self._reading = ThreadPoolExecutor(1), asyncio.Lock()
        self._in_flight = asyncio.Semaphore(MOST_CHUNKS_IN_FLIGHT)
        self._champion = HeldChampion(-1, 0, [])
        self._revision_number, self._sealed_revision = -1, b""

    async def get_recipe(
        self, request: GetRecipeRequest, context: grpc.aio.ServicerContext
    ) -> GetRecipeResponse:
        await self._admission.check_token(context)
        await self._admission.check_protocol(context, request.protocol)
        await self._catch_up(context)
        champion = self._champion
        return GetRecipeResponse(
            revision=self._sealed_revision, champion=champion.number, steps=champion.steps
        )

    async def get_champion(
        self, request: GetChampionRequest, context: grpc.aio.ServicerContext
    ) -> None:
        await self._admission.check_token(context)
        await self._admission.check_protocol(context, request.protocol)
        await self._admission.check_run(context, request.run_id)
        await self._catch_up(context)
        for message in self._champion.messages:
            try:
                async with self._in_flight, asyncio.timeout(CHUNK_SECONDS):
                    await context.write(message)
            except TimeoutError:
                return  # gRPC ends the call, and the actor finds its file cut short

    async def _catch_up(self, context: grpc.aio.ServicerContext) -> None:
        if self.run is None or self.news is None:
            await context.abort(grpc.StatusCode.UNAVAILABLE, "it is still starting.")
        try:
            async with self._reading:
                await asyncio.get_running_loop().run_in_executor(self._reader, self._read_news)
        except (KosumiError, OSError) as error:
            await context.abort(grpc.StatusCode.UNAVAILABLE, str(error))

    def _read_news(self) -> None:
        run, news = self.run, self.news
        assert run and news
        if news.revision != self._revision_number:
            self._sealed_revision = seal(run.revision(news.revision).payload())
            self._revision_number = news.revision
        if news.champion != self._champion.number:
            self._champion = _read_champion(run, news.champion)


def _read_champion(run: Run, champion: int) -> HeldChampion:
    """If its file is lost, the champion before it stands in."""
    earlier = [each for each in run.standings().totals.champions if each < champion]
    network, file = first_intact(run, [champion, *reversed(earlier)])
    data = file.to_bytes()
    chunks = (data[start : start + CHUNK_BYTES] for start in range(0, len(data), CHUNK_BYTES))
    messages = [
        GetChampionResponse(champion=champion, network=network, chunk=chunk).SerializeToString()
        for chunk in chunks
    ]
    return HeldChampion(champion, file.steps, messages)
