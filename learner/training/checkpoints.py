"""What the learner needs to go on where it stopped, apart from the games."""

import logging
from dataclasses import asdict, dataclass

import jax

from infra.errors import DamagedError
from infra.run.layout import CHECKPOINTS, Run
from infra.store.envelope import seal_arrays, unseal_arrays
from learner.training.trainer import TrainingState

KIND = "checkpoint"
KEPT = 2

logger = logging.getLogger(__name__)


@dataclass
class Progress:
    """The learner's counters."""

    steps: int = 0
    samples: int = 0
    published_at: int = 0  # the step of the newest candidate
    owed: float = 0.0  # samples that self-play has paid for and training has not yet drawn
    credited: int = 0  # the positions that `owed` takes account of


def save(
    run: Run, state: TrainingState, progress: Progress, optimiser: str, folder: str = CHECKPOINTS
) -> None:
    arrays = {jax.tree_util.keystr(path): leaf for path, leaf in jax.tree.leaves_with_path(state)}
    data = seal_arrays(KIND, arrays, {"progress": asdict(progress), "optimiser": optimiser})
    # If the name is taken, this very step has been saved before.
    run.store.create(run.checkpoint_name(progress.steps, folder), data)
    # One from a later step is there only if it could not be loaded, and is no reason to lose this.
    for step in [each for each in run.checkpoints(folder) if each <= progress.steps][:-KEPT]:
        run.store.delete(run.checkpoint_name(step, folder))


def load(
    run: Run, blank: TrainingState, optimiser: str, folder: str = CHECKPOINTS
) -> tuple[TrainingState, Progress] | None:
    """Fill `blank` from the newest intact checkpoint. Another kind of optimiser starts afresh."""
    for name in (run.checkpoint_name(step, folder) for step in reversed(run.checkpoints(folder))):
        try:
            arrays, metadata = unseal_arrays(
                KIND, run.store.read(name) or b"", f"{run.location}/{name}"
            )
        except DamagedError as error:
            logger.warning("Skipping a checkpoint: %s", error)
            continue
        wanted = blank if metadata["optimiser"] == optimiser else blank._replace(optimiser=None)
        paths, structure = jax.tree.flatten_with_path(wanted)
        shapes = {jax.tree_util.keystr(path): leaf.shape for path, leaf in paths}
        if _of_weights(shapes) != _of_weights({key: each.shape for key, each in arrays.items()}):
            logger.warning("Skipping %s: the newest network is of another size.", name)
            continue
        state = jax.tree.unflatten(structure, [arrays[key] for key in shapes])
        if state.optimiser is None:
            state = state._replace(optimiser=blank.optimiser)
        return state, Progress(**metadata["progress"])
    return None


def _of_weights(shapes: dict[str, tuple[int, ...]]) -> dict[str, tuple[int, ...]]:
    return {key: shape for key, shape in shapes.items() if key.startswith(".weights")}
