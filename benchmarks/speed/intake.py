"""How many games a second a learner validates and stores on one core, from 10,000 streams.

All of the learner is pinned to that core but its training, which shares the other with the senders.
They offer all that their credit allows. The peer is the same gRPC server with nothing behind it.
"""

import argparse
import asyncio
import itertools
import json
import math
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import deque
from collections.abc import AsyncIterator
from contextlib import ExitStack, asynccontextmanager
from pathlib import Path
from typing import Any

import grpc
import numpy as np
import psutil
from grpc_health.v1.health_pb2 import HealthCheckRequest
from grpc_health.v1.health_pb2_grpc import HealthStub

from benchmarks.harness.cluster import Role, free_port, wait_for
from benchmarks.harness.recorded import recorded_games
from infra.run.layout import Run
from infra.run.records import move_count
from infra.service import rpc
from infra.service.process import allow_many_connections
from infra.stubs.selfplay_pb2 import ExchangeRequest, ExchangeResponse, GameRecord, Greeting
from kosumi.runs import planning
from learner.intake.server import CREDIT_GAMES, News, Server

SETTINGS = ["window_games=5000", "window_start=0", "backlog_steps=1000000000", "growth.stages=[]"]
NO_TRAINING = "learner.first_positions=1000000000000"
FLOODING_BACKLOG = 8000  # games that the senders together keep unacknowledged
WARM_UP_SECONDS, LONGEST_SECONDS = 12, 600
CONNECTING_AT_ONCE = 500


class Senders:
    """Each has a connection of its own, and heeds its credit as an actor does."""

    def __init__(self, address: rpc.Address, run_id: str, games: list[bytes], streams: int) -> None:
        self._backlog, self.streams = math.ceil(FLOODING_BACKLOG / streams), streams
        self.address, self._run_id, self._games = address, run_id, games
        self.latencies: list[float] = []
        self.connected = self.refused = 0
        self.started = asyncio.Event()

    async def send(self) -> None:
        options = [*rpc.channel_options(self.address), ("grpc.use_local_subchannel_pool", 1)]
        async with grpc.aio.insecure_channel(str(self.address), options) as channel:
            call = channel.stream_stream(
                "/kosumi.v1.LearnerService/Exchange",
                response_deserializer=ExchangeResponse.FromString,
            )(wait_for_ready=True)
            actor = random.getrandbits(64)
            greeting = Greeting(protocol=rpc.PROTOCOL, run_id=self._run_id, actor=actor)
            await call.write(ExchangeRequest(greeting=greeting).SerializeToString())
            news, sent_at, answered = await call.read(), deque[float](), asyncio.Event()
            self.connected += 1
            await self.started.wait()

            async def listen() -> None:
                nonlocal news
                while (latest := await call.read()) is not grpc.aio.EOF:
                    now, count = time.monotonic(), latest.acknowledged - news.acknowledged
                    self.latencies += [now - sent_at.popleft() for _ in range(count)]
                    self.refused += len(latest.refusals)
                    news = latest
                    answered.set()

            async with asyncio.TaskGroup() as tasks:
                tasks.create_task(listen())
                for sequence in itertools.count(1):
                    while len(sent_at) >= min(news.credit, self._backlog):
                        answered.clear()
                        await answered.wait()
                    # Messages that are joined are merged, which gives the game a fresh id.
                    fresh = ExchangeRequest(game=GameRecord(sequence=sequence)).SerializeToString()
                    sent_at.append(time.monotonic())
                    await call.write(random.choice(self._games) + fresh)


def family(process: psutil.Process) -> list[psutil.Process]:
    return [process, *process.children()]


async def observe(senders: Senders, process: psutil.Process, seconds: float) -> dict[str, Any]:
    senders.latencies, checks, memory = [], [], []
    options, started = rpc.channel_options(senders.address), time.monotonic()
    async with grpc.aio.insecure_channel(str(senders.address), options) as channel:
        while (asked := time.monotonic()) < started + seconds:
            await HealthStub(channel).Check(HealthCheckRequest(), timeout=60)
            checks.append(time.monotonic() - asked)
            memory.append(sum(each.memory_info().rss for each in family(process)) / 1e6)
            await asyncio.sleep(0.2)
    elapsed, latencies = time.monotonic() - started, senders.latencies or [np.nan]
    return {
        "games_a_second": round(len(senders.latencies) / elapsed),
        "acknowledged_in": np.percentile(latencies, [50, 99]).round(2).tolist(),
        "slowest_health_check": round(max(checks), 2),
        "megabytes_by_third": [round(max(part, default=0)) for part in np.array_split(memory, 3)],
        "refused": senders.refused,
    }


@asynccontextmanager
async def flooding(senders: Senders) -> AsyncIterator[None]:
    async with asyncio.timeout(LONGEST_SECONDS), asyncio.TaskGroup() as group:
        tasks: list[asyncio.Task[None]] = []
        while senders.connected < senders.streams:
            starting = min(senders.streams, senders.connected + CONNECTING_AT_ONCE) - len(tasks)
            tasks += [group.create_task(senders.send()) for _ in range(starting)]
            await asyncio.sleep(0.05)
        senders.started.set()
        await asyncio.sleep(WARM_UP_SECONDS)
        yield
        for task in tasks:
            task.cancel()


async def threads_of_intake(learner: psutil.Process) -> set[int]:
    """Find gRPC's threads by name, and the others by their work before any training.

    Once a worker validates, XLA's threads in the learner rest until it trains. Most have no name.
    """
    while not learner.children():
        await asyncio.sleep(1)
    await asyncio.sleep(WARM_UP_SECONDS)
    before = set(learner.threads())
    await asyncio.sleep(WARM_UP_SECONDS / 2)
    busy = {thread.id for thread in set(learner.threads()) - before}
    names = {
        int(path.parent.name): path.read_text().strip()
        for path in Path(f"/proc/{learner.pid}/task").glob("*/comm")
    }
    named = {
        each for each, name in names.items() if name != names[learner.pid] and "XLA" not in name
    }
    return (busy | named) - {learner.pid}


def pin(learner: psutil.Process, intake: set[int], intake_core: int, training_core: int) -> None:
    for process in family(learner):
        for thread in process.threads():
            trains = process is learner and thread.id not in intake
            os.sched_setaffinity(thread.id, [training_core if trains else intake_core])


def serve_nothing(port: int, seconds: float) -> None:
    allow_many_connections()
    with Server(rpc.Address("127.0.0.1", port), "run") as server:
        server.open(lambda records: [])
        server.announce(News(CREDIT_GAMES, 0, 0, None))
        time.sleep(seconds)


async def measure(games: list[bytes], streams: int, seconds: float) -> dict[str, Any]:
    intake_core, own_core = sorted(os.sched_getaffinity(0))[:2]
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        location, address = f"{folder}/run", rpc.Address("127.0.0.1", free_port())
        settings = [f"--set={each}" for each in (*SETTINGS, NO_TRAINING)]
        arguments = ["learner", location, f"--listen={address}", *settings]
        learner = stack.enter_context(Role(arguments, Path(folder, "log")))
        for thread in psutil.Process().threads():
            os.sched_setaffinity(thread.id, [own_core])
        wait_for(lambda: "learner_actors" in learner.metrics(), "the learner")
        senders = Senders(address, Run(location).revision().run_id, games, streams)
        async with flooding(senders):
            intake = await threads_of_intake(learner.process)
            planning.carry_out(planning.plan(location, None, ["learner.first_positions=1"]))
            while not learner.metrics()["learner_steps_total"]:
                await asyncio.sleep(1)
            pin(learner.process, intake, intake_core, own_core)
            steps = learner.metrics()["learner_steps_total"]
            found = await observe(senders, learner.process, seconds)
            found["steps_a_second"] = round(
                (learner.metrics()["learner_steps_total"] - steps) / seconds, 1
            )
            found["workers"] = len(learner.process.children())
    print(json.dumps(found), flush=True)

    code = f"from {__spec__.name} import serve_nothing; serve_nothing({address.port}, 600)"
    peer = psutil.Popen([sys.executable, "-c", code], stdin=subprocess.DEVNULL)
    try:
        peer.cpu_affinity([intake_core])
        async with flooding(senders := Senders(address, "run", games, streams)):
            return {"learner": found, "transport_alone": await observe(senders, peer, seconds / 3)}
    finally:
        peer.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=10_000)
    parser.add_argument("--seconds", type=float, default=30)
    arguments = parser.parse_args()
    allow_many_connections()
    records = recorded_games("go9", 256)
    games = [ExchangeRequest(game=record).SerializeToString() for record in records]
    found: dict[str, Any] = {
        "mean_moves": np.mean(list(map(move_count, records))).round(1),
        "mean_bytes": round(np.mean(list(map(len, games)))),
    }
    found |= asyncio.run(measure(games, arguments.streams, arguments.seconds))
    rates = [found[name]["games_a_second"] for name in ("learner", "transport_alone")]
    print(json.dumps(found | {"ratio": round(rates[0] / rates[1], 2)}))


if __name__ == "__main__":
    main()
