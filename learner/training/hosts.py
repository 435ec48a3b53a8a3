"""One learner on several hosts. Host 0 does all the talking and deciding, and tells the others.

Every host must make the same collective calls in the same order. So host 0 announces each one in a
message, which is itself a collective call, and the others only ever act on messages. While host 0
has nothing for them, as when it is starved or waits for the store, a thread sends empty messages,
so that no host's wait times out.
"""

import json
import logging
import threading
from typing import Any, NamedTuple

import jax
import numpy as np
import safetensors.numpy
from jax.sharding import NamedSharding, PartitionSpec

from board.registry import game_for
from infra.devices import BATCH, mesh_for
from infra.errors import UserError
from infra.run.sections import Sections, read_game, read_section
from infra.service.monitor import Monitor
from infra.service.rpc import Address
from learner.settings import LearnerSettings
from learner.training.losses import Losses
from learner.training.trainer import Trainer, TrainingState
from learner.window.buffer import Batch
from nets.architectures import network_for

KEEPALIVE_SECONDS = 0.5
JOIN_SECONDS = 3600
SILENT_HOST_SECONDS = 30

logger = logging.getLogger(__name__)


class Message(NamedTuple):
    """An order from host 0 to the others."""

    kind: str  # "wait", "recipe", "state", "batch", "step" or "stop"
    detail: Any
    arrays: list[np.ndarray]


def join(coordinator: Address, hosts: int, index: int) -> None:
    """Wait for all hosts. This must come before any other use of JAX."""
    logger.info("Host %d of %d is waiting for the others, through %s.", index, hosts, coordinator)
    jax.config.update("jax_enable_preemption_service", False)  # it would swallow SIGTERM
    # Hosts match collectives up by a hash of the program, which would include the callers' lines.
    jax.config.update("jax_traceback_in_locations_limit", 0)
    jax.distributed.initialize(
        str(coordinator),
        hosts,
        index,
        cluster_detection_method="deactivate",
        initialization_timeout=JOIN_SECONDS,
        heartbeat_timeout_seconds=SILENT_HOST_SECONDS,
        coordinator_bind_address=str(coordinator) if coordinator.is_loopback else None,
    )


class Team:
    """The other hosts, as host 0 sees them. A stop asked of any of them sets `stop` here."""

    def __init__(self, stop: threading.Event) -> None:
        self.turn = threading.RLock()  # held from a message until the call that it announces
        self._stop, self._closed = stop, threading.Event()
        self._thread = threading.Thread(target=self._keep_alive, daemon=True)

    def __enter__(self) -> "Team":
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._closed.set()
        self._thread.join()
        self.tell("stop")

    def trainer(self, sections: Sections) -> Trainer:
        trainer = _Leader(self, *_parts(sections))
        if trainer.mesh.size < jax.device_count():
            raise UserError(
                f"learner.batch_size must be a multiple of the {jax.device_count()} devices."
            )
        self.tell("recipe", sections)
        return trainer

    def tell(self, kind: str, detail: Any = None, arrays: Any = ()) -> None:
        leaves = jax.tree.leaves(jax.device_get(arrays))
        with self.turn:
            if _exchange(Message(kind, detail, leaves), stopping=False)[1]:
                self._stop.set()

    def _keep_alive(self) -> None:
        while not self._closed.wait(KEEPALIVE_SECONDS):
            self.tell("wait")


class _Leader(Trainer):
    """Host 0's trainer, which announces each call before it makes it."""

    def __init__(self, team: Team, *parts: Any) -> None:
        super().__init__(*parts)
        self._team = team
        self._shared: TrainingState | None = None

    def load(self, batch: Batch) -> Batch:
        self._team.tell("batch", arrays=batch)
        return super().load(batch)

    def step(self, state: TrainingState, batch: Batch, done: int) -> tuple[TrainingState, Losses]:
        """The batch must be the one that was loaded last."""
        with self._team.turn:
            if state is not self._shared:
                self._team.tell("state", arrays=state)
            self._team.tell("step", done)
            self._shared, measured = super().step(state, batch, done)
            # On a CPU, a later collective could overtake this one on one host and not on another.
            if jax.default_backend() == "cpu":
                jax.block_until_ready(self._shared)
        return self._shared, measured


def follow(monitor: Monitor) -> None:
    """On every other host: take the steps that host 0 takes."""
    logger.info(
        "Following host 0, with %d of %d devices.", jax.local_device_count(), jax.device_count()
    )
    while (message := _exchange(None, monitor.stop.is_set())[0]).kind != "stop":
        monitor.pulse()
        if message.kind == "recipe":
            trainer = Trainer(*_parts(message.detail))
        elif message.kind == "state":
            structure = jax.tree.structure(
                jax.eval_shape(trainer.begin, trainer.network.weight_shapes())
            )
            state = jax.tree.unflatten(structure, message.arrays)
        elif message.kind == "batch":
            batch = trainer.load(jax.tree.unflatten(trainer.batch_structure, message.arrays))
        elif message.kind == "step":
            state, _ = jax.block_until_ready(trainer.step(state, batch, message.detail))


def _parts(sections: Sections) -> tuple[Any, Any, LearnerSettings]:
    game = game_for(read_game(sections))
    return game, network_for(sections, game), read_section(sections, "learner", LearnerSettings)


def _exchange(message: Message | None, stopping: bool) -> tuple[Message, bool]:
    """Pass host 0's message to all hosts, and find whether any of them is stopping."""
    head = body = b""
    if message:
        head = json.dumps([message.kind, message.detail]).encode()
        body = safetensors.numpy.save(
            {
                f"{index:06d}": np.array(array, order="C")
                for index, array in enumerate(message.arrays)
            }
        )
    head_size, body_size, stops = _summed(np.array([len(head), len(body), stopping])).tolist()
    # Sizes are rounded up to a power of two, as each one is compiled for.
    room = max(256, 1 << (head_size + body_size).bit_length())
    data = _summed(np.frombuffer((head + body).ljust(room, b"\0"), np.uint32)).tobytes()
    if message is None:
        arrays = safetensors.numpy.load(data[head_size : head_size + body_size])
        kind, detail = json.loads(data[:head_size])
        message = Message(kind, detail, [arrays[name] for name in sorted(arrays)])
    return message, stops > 0


def _summed(words: np.ndarray) -> np.ndarray:
    """Add up an array from each host, and return when every local device has finished."""
    mesh = mesh_for(jax.devices(), jax.device_count())
    rows = np.zeros((jax.local_device_count(), len(words)), np.uint32)
    rows[0] = words
    spread = jax.make_array_from_process_local_data(NamedSharding(mesh, PartitionSpec(BATCH)), rows)
    add = jax.jit(_add_rows, out_shardings=NamedSharding(mesh, PartitionSpec()))
    return np.asarray(jax.block_until_ready(add(spread)))


def _add_rows(rows: jax.Array) -> jax.Array:
    return rows.sum(axis=0)
