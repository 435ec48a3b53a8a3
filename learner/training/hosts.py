"""One learner on several hosts. Host 0 does all the talking and deciding, and tells the others.

Every host must make the same collective calls in the same order. So host 0 announces each one in a
message, which is itself a collective call, and the others only ever act on messages. While host 0
has nothing for them, as when it is starved or waits for the store, a thread sends empty messages,
so that no host's wait times out. A block of steps costs one short message, and each host is sent
only its own share of the block.

Host 0 is the one with `--host-index 0`. It need not be JAX's process 0, as a TPU slice numbers its
processes itself.
"""

import json
import logging
import threading
from functools import cache, partial
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
import safetensors.numpy
from jax import lax
from jax.sharding import NamedSharding, PartitionSpec

from infra.devices import BATCH, mesh_for
from infra.errors import UserError
from infra.recipe.learner import LearnerSettings
from infra.recipe.recipe import Recipe
from infra.service.monitor import Monitor
from infra.service.rpc import Address
from learner.training.guard import leaving_if_alone
from learner.training.losses import Losses
from learner.training.trainer import Arrays, Trainer, TrainingState
from learner.window.examples import Batch

KEEPALIVE_SECONDS = 0.5
HEAD_BYTES = 120  # a message that is no longer takes one collective call
JOIN_SECONDS = 3600
SILENT_HOST_SECONDS = 30

logger = logging.getLogger(__name__)


class Message(NamedTuple):
    """An order from host 0 to the others."""

    kind: str  # "wait", "recipe", "state", "steps" or "stop"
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

    def trainer(self, recipe: Recipe) -> Trainer:
        trainer = _Leader(self, recipe)
        if trainer.mesh.size < jax.device_count():
            raise UserError(
                f"learner.batch_size must be a multiple of the {jax.device_count()} devices."
            )
        self.tell("recipe", [recipe.sections(), jax.process_index()])
        return trainer

    def tell(self, kind: str, detail: Any = None, arrays: Any = ()) -> None:
        leaves = jax.tree.leaves(jax.device_get(arrays))
        with self.turn:
            if _exchange(Message(kind, detail, leaves), stopping=False)[1]:
                self._stop.set()

    def _keep_alive(self) -> None:
        while not self._closed.wait(KEEPALIVE_SECONDS):
            self.tell("wait")


class _Member(Trainer):
    """A host's trainer. Its blocks begin on host 0's devices, and are dealt out from there."""

    def __init__(self, leader: int, recipe: Recipe) -> None:
        """`leader` is host 0's process index."""
        super().__init__(recipe)
        rows, deal = PartitionSpec(BATCH), partial(_dealt, leader)
        self._deal = jax.jit(
            jax.shard_map(deal, mesh=self.mesh, in_specs=rows, out_specs=rows, check_vma=False)
        )

    def load(self, batch: Batch) -> Batch:
        """Make an array of a block for each host. Only host 0's is ever read."""
        return jax.tree.map(
            partial(jax.make_array_from_process_local_data, self._shared_out), batch
        )

    @leaving_if_alone()
    def steps(
        self, state: TrainingState, block: Batch, done: int, count: int
    ) -> tuple[TrainingState, Losses]:
        return super().steps(state, _in_order(self._deal(block)), done, count)


class _Leader(_Member):
    """Host 0's trainer, which announces each call before it makes it."""

    def __init__(self, team: Team, recipe: Recipe) -> None:
        super().__init__(jax.process_index(), recipe)
        self._team = team

    def adopts(self, settings: LearnerSettings) -> bool:
        """The other hosts hear of settings only with a new trainer."""
        return settings == self.settings

    def steps(
        self, state: TrainingState, block: Batch, done: int, count: int
    ) -> tuple[TrainingState, Losses]:
        with self._team.turn:
            if state is not self._last:
                self._team.tell("state", arrays=state)
            self._team.tell("steps", [self.board_of(block).game.rules, done, count])
            return _in_order(super().steps(state, block, done, count))


def _dealt(leader: int, block: Batch) -> Batch:
    """On each device: host 0's cut their rows into a share for each host, and send them."""
    hosts, local = jax.process_count(), jax.local_device_count()

    def deal(rows: jax.Array) -> jax.Array:
        shares = jnp.split(rows, hosts)
        own = shares[leader]
        for host in range(hosts):
            if host != leader:
                pairs = [(leader * local + n, host * local + n) for n in range(local)]
                sent = lax.ppermute(shares[host], BATCH, pairs)
                own = jnp.where(lax.axis_index(BATCH) // local == host, sent, own)
        return own

    return jax.tree.map(deal, block)


@leaving_if_alone()
def _in_order(arrays: Arrays) -> Arrays:
    """On a CPU, a later collective could overtake this one on one host and not on another."""
    return jax.block_until_ready(arrays) if jax.default_backend() == "cpu" else arrays


@leaving_if_alone()
def follow(monitor: Monitor) -> None:
    """On every other host: take the steps that host 0 takes."""
    logger.info(
        "Following host 0, with %d of %d devices.", jax.local_device_count(), jax.device_count()
    )
    while (message := _exchange(None, monitor.stop.is_set())[0]).kind != "stop":
        monitor.pulse()
        if message.kind == "recipe":
            sent, leader = message.detail
            trainer = _Member(leader, Recipe.read(sent))
            rooms = {
                each.game.rules: trainer.load_block(trainer.blank_block(each.game))
                for each in trainer.boards
            }
        elif message.kind == "state":
            structure = jax.tree.structure(
                jax.eval_shape(trainer.begin, trainer.network.weight_shapes())
            )
            state = jax.tree.unflatten(structure, message.arrays)
        elif message.kind == "steps":
            board, done, count = message.detail
            state, _ = jax.block_until_ready(trainer.steps(state, rooms[board], done, count))


@leaving_if_alone()
def _exchange(message: Message | None, stopping: bool) -> tuple[Message, bool]:
    """Pass host 0's message to all hosts, and find whether any of them is stopping."""
    head = body = b""
    if message:
        head = json.dumps([message.kind, message.detail]).encode()
    if message and message.arrays:
        named = {f"{n:06d}": np.array(array, order="C") for n, array in enumerate(message.arrays)}
        body = safetensors.numpy.save(named)
    data, sizes = head + body, np.array([len(head), len(body), stopping], np.uint32)
    first = _summed(np.append(sizes, _words(data[:HEAD_BYTES], HEAD_BYTES)))
    (head_size, body_size, stops), rest = first[: len(sizes)].tolist(), first[len(sizes) :]
    if (size := head_size + body_size) > HEAD_BYTES:
        rest = _summed(_words(data, 1 << size.bit_length()))  # as each size is compiled for
    if message is None:
        data = rest.tobytes()
        arrays = safetensors.numpy.load(data[head_size:size]) if body_size else {}
        kind, detail = json.loads(data[:head_size])
        message = Message(kind, detail, [arrays[name] for name in sorted(arrays)])
    return message, stops > 0


def _words(data: bytes, room: int) -> np.ndarray:
    return np.frombuffer(data.ljust(room, b"\0"), np.uint32)


def _summed(words: np.ndarray) -> np.ndarray:
    """Add up an array from each host, and return when every local device has finished."""
    spreading, add = _adding()
    rows = np.zeros((jax.local_device_count(), len(words)), np.uint32)
    rows[0] = words
    return np.asarray(
        jax.block_until_ready(add(jax.make_array_from_process_local_data(spreading, rows)))
    )


@cache
def _adding() -> tuple[NamedSharding, Any]:
    mesh = mesh_for(jax.devices(), jax.device_count())
    add = jax.jit(partial(jnp.sum, axis=0), out_shardings=NamedSharding(mesh, PartitionSpec()))
    return NamedSharding(mesh, PartitionSpec(BATCH)), add
