"""An entry in a run's log of recipes."""

import json
from dataclasses import asdict, dataclass
from typing import Any

from infra.recipe.recipe import Recipe


@dataclass(frozen=True)
class RecipeSource:
    """What commands have said of a recipe, so that the next can be told from a repeat of them."""

    bundled: str | None  # the bundled recipe that it is built on: "" for none, None if unknown
    written: dict[str, Any]  # the settings in the user's own files, by SECTION.KEY
    assigned: list[str]  # each SECTION.KEY that --set has given


@dataclass(frozen=True)
class Revision:
    """A run's recipe, and what the run began from."""

    number: int
    run_id: str
    recipe: Recipe
    origin: str | None = None  # the player that became network 0
    games_from: str | None = None  # the id of the run whose games came first
    source: RecipeSource | None = None  # not every stored run has one
    origin_number: int | None = None  # if `origin` names a run: the champion that it had then
    games_location: str | None = None  # of the run whose games came first

    @property
    def origin_name(self) -> str | None:
        """Name the player that became network 0, in a way that its run's progress cannot change."""
        return self.origin if self.origin_number is None else f"{self.origin}@{self.origin_number}"

    @property
    def seed(self) -> int:
        """Give the one that the recipe has chosen, or else one of this run's own."""
        chosen = self.recipe.learner.seed
        return int(self.run_id[:7], 16) if chosen is None else chosen

    def payload(self) -> bytes:
        stored = asdict(self)
        stored["sections"] = stored.pop("recipe")
        return json.dumps(stored, indent=1).encode()

    @staticmethod
    def of(payload: bytes) -> "Revision":
        stored = json.loads(payload)
        source = stored.get("source")
        return Revision(
            stored["number"],
            stored["run_id"],
            Recipe.read(stored["sections"]),
            stored.get("origin"),
            stored.get("games_from"),
            RecipeSource(source["bundled"], source["written"], source["assigned"])
            if source
            else None,
            stored.get("origin_number"),
            stored.get("games_location"),
        )
