"""Where an actor gets its recipe and its networks: from the learner, or from the run's store."""

import logging
import math
import random
import threading
import time
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple, Protocol, TypeVar

import grpc

from actor.connection import Connection, OtherRunError
from infra.errors import DamagedError, UserError
from infra.run.layout import Run
from infra.run.revision import Revision
from infra.service import rpc
from infra.store.envelope import unseal
from infra.stubs.selfplay_pb2 import GetChampionRequest, GetRecipeRequest
from infra.stubs.selfplay_pb2_grpc import LearnerServiceStub
from nets.file import NetworkFile

RETRY_SECONDS = 1
ANSWER_SECONDS = 20  # for a recipe
GLANCE_SECONDS = 0.02  # for which play waits for a download to finish
# With a fixed window a keepalive ping never queues behind more than this much of a network.
DOWNLOAD_OPTIONS = ("grpc.http2.bdp_probe", 0), ("grpc.http2.lookahead_bytes", 1 << 20)

Answer = TypeVar("Answer")

logger = logging.getLogger(__name__)


class Outset(NamedTuple):
    """How far a run has got when an actor starts."""

    revision: Revision
    steps: int
    champion: int


class Champion(NamedTuple):
    """A network that has been fetched."""

    number: int
    file: NetworkFile
    stands_for: int  # the champion's number, which is higher if that one's file is lost


class Source(Protocol):
    """What an actor reads. None means "not yet": the actor plays on, and asks again."""

    def outset(self) -> Outset: ...

    def revision(self, number: int) -> Revision | None:
        """Give this revision or a later one."""

    def champion(self, number: int, is_urgent: bool) -> Champion | None:
        """Give this champion or a later one. It `is_urgent` if the actor has no network."""


class StoreSource:
    """A `Source` that reads the run's store, so that a large fleet costs the learner nothing."""

    def __init__(self, run: Run, learner: Source | None = None) -> None:
        """`learner` is asked for any champion that is missing or damaged in the store."""
        self._run, self._learner = run, learner
        self._fetch_at: float | None = None
        self._lacking = -1  # the last champion that the store could not give

    def outset(self) -> Outset:
        steps = self._run.heartbeat("learner").get("steps", 0)
        return Outset(self._run.revision(), steps, self._run.standings().totals.champion)

    def revision(self, number: int) -> Revision:
        return self._run.revision(number)

    def champion(self, number: int, is_urgent: bool) -> Champion | None:
        if self._learner and number == self._lacking:
            return self._learner.champion(number, is_urgent)
        if self._fetch_at is None:  # spread the actors' requests out
            self._fetch_at = time.monotonic() + random.random() * self._run.store.poll_seconds
        if not is_urgent and time.monotonic() < self._fetch_at:
            return None
        self._fetch_at = None
        try:
            return Champion(number, NetworkFile.of_run(self._run, number), number)
        except UserError as error:
            if self._learner is None:
                raise
            logger.warning("Asking the learner for the champion: %s", error)
            self._lacking = number
            return None


class LearnerSource:
    """A `Source` that needs only the learner's address. Networks download while play goes on."""

    def __init__(self, learner: Connection, run_id: str | None = None) -> None:
        """With no `run_id`, `wait_for_run` must come first."""
        self._learner, self._run_id = learner, run_id
        self._outset: Outset | None = None
        self._download: Future[Champion | None] | None = None
        self._retry_at, self._has_complained = 0.0, False

    def wait_for_run(self, stop: threading.Event, seconds: float = math.inf) -> bool:
        """Ask until the learner says which run it is training. False if stopped."""
        deadline = time.monotonic() + seconds
        while (outset := self._attempt(self._get_recipe)) is None:
            if time.monotonic() >= deadline:
                raise UserError(f"No learner has answered at {self._learner.address}.")
            if stop.wait(RETRY_SECONDS):
                return False
        self._outset, self._run_id = outset, outset.revision.run_id
        return True

    def outset(self) -> Outset:
        assert self._outset
        return self._outset

    def revision(self, number: int) -> Revision | None:
        outset = self._attempt(self._get_recipe)
        return outset.revision if outset and outset.revision.number >= number else None

    def champion(self, number: int, is_urgent: bool) -> Champion | None:
        if self._download is None:
            self._download = _in_background(lambda: self._attempt(self._get_champion))
        if not wait([self._download], RETRY_SECONDS if is_urgent else GLANCE_SECONDS).done:
            return None
        download, self._download = self._download, None
        return download.result()

    def _attempt(self, request: Callable[[LearnerServiceStub], Answer]) -> Answer | None:
        """Each request has a connection of its own, so no acknowledgement waits behind it."""
        time.sleep(max(0, self._retry_at - time.monotonic()))
        try:
            with self._learner.channel(*DOWNLOAD_OPTIONS) as channel:
                answer = request(LearnerServiceStub(channel))
        except grpc.RpcError as error:
            if refusal := self._learner.refusal(error):
                raise refusal from None
            trouble = self._learner.trouble(error)
        except DamagedError as error:
            trouble = str(error)
        else:
            self._has_complained = False
            return answer
        if not self._has_complained:
            logger.info("Waiting for the learner at %s: %s", self._learner.address, trouble)
        self._retry_at, self._has_complained = time.monotonic() + RETRY_SECONDS, True
        return None

    def _get_recipe(self, stub: LearnerServiceStub) -> Outset:
        request = GetRecipeRequest(protocol=rpc.PROTOCOL)
        answer = stub.GetRecipe(request, ANSWER_SECONDS, self._learner.metadata)
        revision = Revision.of(unseal(answer.revision, "The recipe that it sent"))
        if self._run_id not in (None, revision.run_id):
            raise OtherRunError(f"The learner at {self._learner.address} has another run.")
        return Outset(revision, answer.steps, answer.champion)

    def _get_champion(self, stub: LearnerServiceStub) -> Champion:
        request = GetChampionRequest(protocol=rpc.PROTOCOL, run_id=self._run_id)
        parts = list(stub.GetChampion(request, metadata=self._learner.metadata))
        data = b"".join(part.chunk for part in parts)
        file = NetworkFile.from_bytes(data, "The network that it sent")  # checks the checksum
        return Champion(parts[0].network, file, parts[0].champion)


def _in_background(task: Callable[[], Answer]) -> Future[Answer]:
    """An executor's thread would keep the process from exiting until a slow download is over."""
    future: Future[Answer] = Future()

    def run() -> None:
        try:
            future.set_result(task())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return future
