"""The `Recipe`: every setting of a run, and which are in force at a step and on a board.

Go may have several boards, of which each stage plays its own *mix*. A board is named by the `rules`
of its records, such as "go-9x9". One network serves them all, and each has its own compiled
programs: padded to 19x19, a game of 9x9 would cost four times as much.
"""

import json
from dataclasses import asdict, dataclass, fields, replace
from typing import Any

from board.registry import GameSettings, entry_for, under
from infra.errors import UserError
from infra.recipe.actor import ActorSettings
from infra.recipe.cpu import CpuSettings
from infra.recipe.evaluator import EvaluatorSettings
from infra.recipe.growth import STAGED_SETTINGS, GrowthSettings, Stage
from infra.recipe.learner import LearnerSettings
from infra.recipe.network import NetworkSettings
from infra.recipe.search import AnalysisSettings, SearchSettings
from infra.recipe.sections import Sections, read_game, read_section, suggestion


@dataclass(frozen=True)
class Recipe:
    """Every setting of a run or a network, by section."""

    game: GameSettings
    network: NetworkSettings
    search: SearchSettings
    analysis: AnalysisSettings
    actor: ActorSettings
    learner: LearnerSettings
    evaluator: EvaluatorSettings
    growth: GrowthSettings
    cpu: CpuSettings

    @staticmethod
    def read(sections: Sections, is_new: bool = False) -> "Recipe":
        """Check each setting's type and range. One that is left out takes its default.

        An unknown key is a mistake in a recipe that `is_new`. In one that a run or a network has
        stored, it is from another version of Kosumi, and is passed over.
        """
        for name in sections:
            if is_new and name not in SECTIONS:
                raise UserError(f"A recipe has no section {name}. {suggestion(name, SECTIONS)}")
        game = read_game(sections.get("game", {}), is_new)
        others = {
            name: read_section(name, kind, sections.get(name, {}), is_new)
            for name, kind in SECTIONS.items()
            if name != "game"
        }
        return Recipe(game, **others)

    def sections(self) -> dict[str, dict[str, Any]]:
        """Give the form in which a recipe is stored and printed, which JSON can hold."""
        return json.loads(json.dumps(asdict(self)))

    def at(self, step: int) -> "Recipe":
        """Apply the stages that have begun by this training step."""
        recipe = self
        for stage in sorted(self.growth.stages, key=lambda stage: stage.step):
            if stage.step <= step:
                recipe = recipe._entering(stage)
        return recipe

    def on(self, board: str) -> "Recipe":
        """Give the recipe as it would be for this board alone, with no mix in any stage."""
        game, actor = under(self.game, board), self.actor
        if game != self.game:
            actor = actor.scaled(self.game.sizes.usual_moves / game.sizes.usual_moves)
        return replace(self, game=game, actor=actor, growth=self.growth.without("mix"))

    def sized_for(self, *networks: NetworkSettings) -> "Recipe":
        """Take the smallest tower that holds each of these networks."""
        network = replace(
            self.network,
            blocks=max(each.blocks for each in networks),
            channels=max(each.channels for each in networks),
            group_pooling=any(each.group_pooling for each in networks),
            majority_groups=any(each.majority_groups for each in networks),
            hide_komi=any(each.hide_komi for each in networks),
        )
        return replace(self, network=network)

    @property
    def stage_steps(self) -> list[int]:
        """List the step at which each stage begins, from 0."""
        return sorted({0, *(stage.step for stage in self.growth.stages)})

    @property
    def mix(self) -> dict[str, float]:
        """Give each board's share of self-play's time, the smallest board first."""
        shares = entry_for(self.game.name).mix(self.game) or {self.game.sizes.rules: 1.0}
        return {board: share / sum(shares.values()) for board, share in shares.items()}

    @property
    def has_mix(self) -> bool:
        """Say whether any stage names the boards that it plays."""
        has_own = bool(entry_for(self.game.name).mix(self.game))
        return has_own or any(stage.mix for stage in self.growth.stages)

    @property
    def leading_board(self) -> str:
        """Name the board with the greatest share, or the largest of those."""
        mix = self.mix
        return max(reversed(mix), key=lambda board: mix[board])

    @property
    def boards(self) -> list[str]:
        """List the boards of all stages, beginning with those of the first."""
        return list({board: None for step in self.stage_steps for board in self.at(step).mix})

    def _entering(self, stage: Stage) -> "Recipe":
        changed: dict[str, Any] = {}
        for key, name in STAGED_SETTINGS.items():
            section = changed.get(name, getattr(self, name))
            if not (getattr(stage, key) and hasattr(section, key)):  # it may be another game's
                continue
            if key == "mix":
                changed[name] = replace(section, mix=self.growth.mix_of(stage))
            else:
                raised = max(getattr(section, key), getattr(stage, key))
                changed[name] = replace(section, **{key: raised})
        return replace(self, **changed)


SECTIONS: dict[str, Any] = {each.name: each.type for each in fields(Recipe)}
"""The class of each section. That of `[game]` depends on the game."""
