"""Many stand-in actors fetch a 14 MB champion at once, over TLS, from a learner that is training.

Each has a connection of its own, and checks what it gets. Another sends games all the while.
"""

import argparse
import asyncio
import json
import secrets
import tempfile
import time
import zlib
from contextlib import closing
from pathlib import Path
from typing import Any

import grpc
import numpy as np

from actor.sources import DOWNLOAD_OPTIONS
from actor.uplink import Uplink
from benchmarks.harness.cluster import Role, free_port, wait_for
from benchmarks.harness.recorded import recorded_games
from infra.run.layout import Run
from infra.service import rpc, token_tls
from infra.service.access import TOKEN_VARIABLE, Access
from infra.service.process import allow_many_connections
from infra.stubs.selfplay_pb2 import GameRecord, GetChampionRequest
from infra.stubs.selfplay_pb2_grpc import LearnerServiceStub

SETTINGS = (
    "network.blocks=12",
    "network.channels=128",
    "network.symmetric=false",
    "learner.tied_steps=0",
    "learner.batch_size=8",
    "learner.first_positions=100",
    "learner.samples_per_position=100",
    "learner.backlog_steps=1000000000",
    "learner.publish_steps=1000000000",
    "growth.stages=[]",
)
QUIET_SECONDS = 8  # for which the learner is watched with nobody fetching
SAMPLING_SECONDS = 0.05


class Bench:
    def __init__(self, learner: Role, address: rpc.Address, run_id: str, token: str) -> None:
        self._learner, self._address, self._token = learner, address, token
        self._request = GetChampionRequest(protocol=rpc.PROTOCOL, run_id=run_id)
        self._games = recorded_games("go5", 32)
        self.uplink = Uplink(address, run_id, 1, Access(token))

    def send_a_game(self) -> None:
        (record := GameRecord()).CopyFrom(self._games[self.uplink.sent % len(self._games)])
        self.uplink.send(record)

    def steps(self) -> float:
        return self._learner.metrics(self._token).get("learner_steps_total", 0)

    async def fetch(self) -> tuple[int, int]:
        """Give the file's length and its CRC."""
        options = [*rpc.channel_options(self._address), *DOWNLOAD_OPTIONS]
        own = [("grpc.use_local_subchannel_pool", 1)]
        name = [("grpc.ssl_target_name_override", token_tls.SERVER_NAME)]
        trust = grpc.ssl_channel_credentials(token_tls.credentials_of(self._token).authority)
        metadata, length, crc = [("authorization", Access(self._token).authorization)], 0, 0
        async with grpc.aio.secure_channel(str(self._address), trust, options + own + name) as c:
            async for part in LearnerServiceStub(c).GetChampion(self._request, metadata=metadata):
                chunk = part.chunk
                length, crc = length + len(chunk), zlib.crc32(chunk, crc)
        return length, crc

    async def watch(self, actors: int, expected: tuple[int, int]) -> dict[str, Any]:
        fetches = [self.fetch() for _ in range(actors)]
        steps, started = self.steps(), time.monotonic()
        work = asyncio.gather(*fetches or [asyncio.sleep(QUIET_SECONDS, expected)])
        memory, latencies, sent_at = [], [], started
        self.send_a_game()
        while not work.done():
            await asyncio.sleep(SAMPLING_SECONDS)
            memory.append(self._learner.process.memory_info().rss / 1e6)
            if not self.uplink.backlog:
                latencies.append(time.monotonic() - sent_at)
                sent_at = time.monotonic()
                self.send_a_game()
        seconds = time.monotonic() - started
        if set(work.result()) != {expected}:
            raise RuntimeError("an actor got another file")
        return {
            "actors": actors,
            "seconds": round(seconds, 1),
            "steps_a_second": round((self.steps() - steps) / seconds, 1),
            "acknowledged": len(latencies),
            "acknowledged_in": np.percentile(latencies or [np.nan], [50, 100]).round(2).tolist(),
            "peak_megabytes": round(max(memory)),
        }

    async def measure(self, fleets: list[int]) -> None:
        expected = await self.fetch()
        print(json.dumps({"champion_megabytes": round(expected[0] / 1e6, 1)}))
        for actors in (0, *fleets):
            print(json.dumps(await self.watch(actors, expected)), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actors", type=int, nargs="+", default=[50, 200, 800])
    fleets = parser.parse_args().actors
    allow_many_connections()
    address, token = rpc.Address("127.0.0.1", free_port()), secrets.token_hex()
    with tempfile.TemporaryDirectory() as folder:
        arguments = ["learner", f"{folder}/run", "--recipe=go5", f"--listen={address}"]
        arguments += [f"--set={each}" for each in SETTINGS]
        with Role(arguments, Path(folder, "log"), environment={TOKEN_VARIABLE: token}) as learner:
            wait_for(lambda: "learner_actors" in learner.metrics(token), "the learner")
            bench = Bench(learner, address, Run(f"{folder}/run").revision().run_id, token)
            with closing(bench.uplink):
                for _ in range(32):
                    bench.send_a_game()
                wait_for(lambda: bench.steps() > 20, "training", pause=1)
                asyncio.run(bench.measure(fleets))


if __name__ == "__main__":
    main()
