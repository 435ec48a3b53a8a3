"""The network file: weights, and the recipe that says how to use them. This needs no JAX."""

import contextlib
import logging
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from board.registry import GameSettings
from infra.errors import DamagedError, UserError
from infra.recipe.recipe import Recipe
from infra.run.layout import Run
from infra.run.revision import Revision
from infra.run.standings import Standings
from infra.store.envelope import seal_arrays, unseal_arrays

KIND = "network"

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class NetworkFile:
    """A network as it is stored: its weights, its recipe, and the steps that trained it."""

    weights: dict[str, Any]
    recipe: Recipe  # which has the game and the architecture
    steps: int
    boards: tuple[str, ...] = ()  # that it has learnt, by their rules, unless only its recipe's
    name: str = field(default="The network", compare=False)  # where it was read from

    def playing(self, game: GameSettings) -> "NetworkFile":
        """Put another `[game]` section in place of its own. It still reads its own planes."""
        own: Any = self.recipe.game
        if hasattr(own, "planes"):
            game = replace(game, planes=own.planes)
        return replace(self, recipe=replace(self.recipe, game=game))

    @property
    def learnt(self) -> tuple[str, ...]:
        return self.boards or (self.recipe.game.sizes.rules,)

    def having_learnt(self, boards: Iterable[str]) -> "NetworkFile":
        learnt = tuple(sorted(set(boards), key=lambda rules: (len(rules), rules)))
        return replace(self, boards=() if learnt == replace(self, boards=()).learnt else learnt)

    def to_bytes(self) -> bytes:
        metadata = {"recipe": self.recipe.sections(), "steps": self.steps}
        metadata |= {"boards": self.boards} if self.boards else {}
        return seal_arrays(KIND, dict(flattened(self.weights)), metadata)

    @staticmethod
    def from_bytes(data: bytes, name: str) -> "NetworkFile":
        arrays, metadata = unseal_arrays(KIND, data, name)
        weights: dict[str, Any] = {}
        for path, array in arrays.items():
            if not np.isfinite(array).all():
                raise DamagedError(f"{name} is damaged: {path} holds NaN or infinity.")
            *modules, leaf = path.split("/")
            level = weights
            for module in modules:
                level = level.setdefault(module, {})
            level[leaf] = array
        boards = tuple(metadata.get("boards", ()))
        recipe = Recipe.read(metadata["recipe"])
        file = NetworkFile(weights, recipe, metadata["steps"], boards, name)
        file._check_size()
        return file

    def _check_size(self) -> None:
        """Refuse a tower of the wrong size at once. `check_weights` sees more, but needs JAX."""
        settings = self.recipe.network
        if settings.is_one_residual_tower:
            layers = self.weights.get("params", {})
            blocks = sum(name.endswith("_first") for name in layers)
            channels = np.shape(layers.get("stem", {}).get("kernel", ()))[-1]
            if (blocks, channels) != (settings.blocks, settings.channels):
                raise self.mismatch(
                    f"it has {blocks} blocks of {channels} channels, "
                    f"not {settings.blocks} of {settings.channels}"
                )

    def mismatch(self, how: str) -> DamagedError:
        return DamagedError(f"{self.name} does not match its own recipe: {how}.")

    @staticmethod
    def of_run(run: Run, number: int) -> "NetworkFile":
        return NetworkFile.from_bytes(*stored_network(run, number))

    @staticmethod
    def origin_of(run: Run, revision: Revision) -> "NetworkFile":
        """Read the network that was given to --from."""
        name = run.origin_name(revision.run_id)
        return NetworkFile.from_bytes(run.store.read(name) or b"", f"{run.location}/{name}")


def stored_network(run: Run, number: int) -> tuple[bytes, str]:
    """Return a network's file, unchecked, and where it is."""
    name = run.network_name(number)
    if (data := run.store.read(name)) is None:
        if 0 <= number <= (newest := run.newest_network()):
            if number in unretained(run, run.standings().totals, [number]):
                raise DamagedError(
                    f"{run.location} has no network {number}: it was deleted, as retention does "
                    "with those that never became champion."
                )
            raise DamagedError(f"{run.location}/{name} is missing. Restore it from a copy.")
        hint = f"Its newest is {newest}." if newest >= 0 else "Train it for a moment first."
        raise UserError(f"{run.location} has no network {number}. {hint}")
    return data, f"{run.location}/{name}"


def first_intact(run: Run, numbers: Iterable[int]) -> tuple[int, NetworkFile]:
    """Load the first of these networks that is whole, and name each one that is passed over."""
    for number in numbers:
        try:
            return number, NetworkFile.of_run(run, number)
        except DamagedError as error:
            logger.warning("Skipping a network: %s", error)
    raise DamagedError(f"{run.location} has no whole network to use. Restore one from a copy.")


def unretained(run: Run, standings: Standings, numbers: Iterable[int]) -> set[int]:
    """Say which of these networks retention may have deleted."""
    if not run.has_retention():
        return set()
    return {each for each in numbers if each < standings.last_candidate} - {*standings.champions}


class PlayableChampions:
    """The champions that can play. If the last one's file is lost, the one before stands in."""

    def __init__(self, run: Run) -> None:
        self._run, self._titled, self._playing = run, 0, 0
        self.steps = 0  # of the one that plays
        self._has_read = False

    def of(self, standings: Standings) -> Standings:
        """Leave out the last champions, if they are lost. Each new one's file is read once."""
        if standings.champion != self._titled or not (self._has_read or standings.champion):
            self._titled = self._playing = standings.champion
            with contextlib.suppress(UserError):  # whoever needs one will say that none is left
                self._playing, file = first_intact(self._run, reversed(standings.champions))
                self.steps, self._has_read = file.steps, True
            if self._playing != self._titled:
                logger.warning("Network %d plays as the champion instead.", self._playing)
        if self._playing == self._titled:
            return standings
        return replace(standings, champions=[n for n in standings.champions if n <= self._playing])


def champion_of(run: Run) -> int:
    return PlayableChampions(run).of(run.standings().totals).champion


def flattened(tree: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, branch in tree.items():
        if isinstance(branch, Mapping):
            yield from flattened(branch, f"{prefix}{name}/")
        else:
            yield prefix + name, branch
