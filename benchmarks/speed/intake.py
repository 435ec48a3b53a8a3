"""How many games a second one learner on one core validates and stores, from 1,000 streams.

The senders run on another core. First they offer a steady rate, then all that their credit allows.
The peer is the same gRPC server with nothing behind it. Last, the learner also trains, which it
cannot do at that rate, and so must hold the senders back.
"""

import argparse
import asyncio
import itertools
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import deque
from contextlib import ExitStack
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

SETTINGS = ["learner.window_games=5000", "learner.window_start=0"]
NO_TRAINING = "learner.first_positions=1000000000000"
FLOODING_BACKLOG = 8  # games that each sender keeps unacknowledged
WARM_UP_SECONDS = 8


class Senders:
    """Each has a connection of its own, and heeds its credit as an actor does."""

    def __init__(self, address: rpc.Address, run_id: str, games: list[bytes]) -> None:
        self.address, self._run_id, self._games = address, run_id, games
        self.period: float | None = None  # between one sender's games; None floods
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
                due = time.monotonic() + random.random()
                for sequence in itertools.count(1):
                    if self.period:
                        await asyncio.sleep((due := due + self.period) - time.monotonic())
                    while len(sent_at) >= min(news.credit, FLOODING_BACKLOG):
                        answered.clear()
                        await answered.wait()
                    # Messages that are joined are merged, which gives the game a fresh id.
                    fresh = ExchangeRequest(game=GameRecord(sequence=sequence)).SerializeToString()
                    sent_at.append(time.monotonic())
                    await call.write(random.choice(self._games) + fresh)


async def observe(senders: Senders, process: psutil.Process, seconds: float) -> dict[str, Any]:
    await asyncio.sleep(WARM_UP_SECONDS)
    senders.latencies, checks, memory = [], [], []
    started, cpu = time.monotonic(), sum(process.cpu_times()[:2])
    options = rpc.channel_options(senders.address)
    async with grpc.aio.insecure_channel(str(senders.address), options) as channel:
        while (asked := time.monotonic()) < started + seconds:
            await HealthStub(channel).Check(HealthCheckRequest(), timeout=30)
            checks.append(time.monotonic() - asked)
            memory.append(process.memory_info().rss / 1e6)
            await asyncio.sleep(0.2)
    elapsed, latencies = time.monotonic() - started, senders.latencies or [np.nan]
    return {
        "games_a_second": round(len(senders.latencies) / elapsed),
        "acknowledged_in": np.percentile(latencies, [50, 99]).round(2).tolist(),
        "slowest_health_check": round(max(checks), 2),
        "core_share": round((sum(process.cpu_times()[:2]) - cpu) / elapsed, 2),
        "megabytes_by_third": [round(max(part)) for part in np.array_split(memory, 3)],
        "refused": senders.refused,
    }


async def load(senders: Senders, streams: int, phases: Any, process: Any, seconds: float) -> Any:
    found = {}
    async with asyncio.timeout(60 + len(phases) * (seconds + 30)), asyncio.TaskGroup() as group:
        tasks = [group.create_task(senders.send()) for _ in range(streams)]
        while senders.connected < streams:
            await asyncio.sleep(0.1)
        for name, begin in phases.items():
            begin()
            senders.started.set()
            found[name] = await observe(senders, process, seconds)
            print(name, found[name], flush=True)
        for task in tasks:
            task.cancel()
    return found


def serve_nothing(port: int, seconds: float) -> None:
    with Server(rpc.Address("127.0.0.1", port), "run") as server:
        server.open(lambda records: [])
        server.announce(News(CREDIT_GAMES, 0, 0, None))
        time.sleep(seconds)


async def measure(games: list[bytes], streams: int, rate: float, seconds: float) -> Any:
    learner_core, own_core = sorted(os.sched_getaffinity(0))[:2]
    for thread in psutil.Process().threads():
        os.sched_setaffinity(thread.id, [own_core])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        location, address = f"{folder}/run", rpc.Address("127.0.0.1", free_port())
        settings = [f"--set={each}" for each in (*SETTINGS, NO_TRAINING)]
        arguments = ["learner", location, f"--listen={address}", *settings]
        learner = stack.enter_context(Role(arguments, Path(folder, "log"), learner_core))
        wait_for(lambda: "learner_actors" in learner.metrics(), "the learner")
        senders = Senders(address, Run(location).revision().run_id, games)
        training = planning.plan(location, None, ["learner.first_positions=1"])
        phases = {
            "steady": lambda: setattr(senders, "period", streams / rate),
            "flooded": lambda: setattr(senders, "period", None),
            "flooded_and_training": lambda: planning.carry_out(training),
        }
        found = await load(senders, streams, phases, learner.process, seconds)

    code = f"from {__spec__.name} import serve_nothing; serve_nothing({address.port}, 600)"
    peer = psutil.Popen([sys.executable, "-c", code], stdin=subprocess.DEVNULL)
    try:
        peer.cpu_affinity([learner_core])
        senders = Senders(address, "run", games)
        phases = {"transport_alone": lambda: setattr(senders, "period", None)}
        return found | await load(senders, streams, phases, peer, seconds / 3)
    finally:
        peer.kill()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--streams", type=int, default=1000)
    parser.add_argument("--rate", type=float, default=1000, help="games a second, when steady")
    parser.add_argument("--seconds", type=float, default=20, help="for each phase")
    arguments = parser.parse_args()
    allow_many_connections()
    records = recorded_games("go9", 256)
    games = [ExchangeRequest(game=record).SerializeToString() for record in records]
    found: dict[str, Any] = {
        "mean_moves": np.mean(list(map(move_count, records))).round(1),
        "mean_bytes": round(np.mean(list(map(len, games)))),
    }
    found |= asyncio.run(measure(games, arguments.streams, arguments.rate, arguments.seconds))
    rates = [found[name]["games_a_second"] for name in ("flooded", "transport_alone")]
    print(json.dumps(found | {"ratio": round(rates[0] / rates[1], 2)}))


if __name__ == "__main__":
    main()
