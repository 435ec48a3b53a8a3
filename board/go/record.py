"""A game of Go that has been read from a file."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from board.errors import RecordError
from board.go.counting import count
from board.go.goban import Goban
from board.go.rulesets import AREA, ruleset_named, ruleset_spelt
from board.go.settings import rules_named
from board.go.setup import Setup
from board.go.writer import goban_to_sgf
from board.records.example import Example
from board.records.notes import Note

MOST_MOVES = 3000
HANDICAP_KOMI = 0.5


@dataclass(frozen=True)
class Record:
    """A game of Go as its file tells it."""

    end: Goban  # with komi 0 and the rules of self-play, if the record gives none
    komi: float | None
    winner: str | None  # "black", "white" or "draw"
    properties: Mapping[str, str]  # the texts about the game, such as RE, RU, PB and DT
    comments: Mapping[int, str] = field(default_factory=dict)  # after each number of moves
    warning: str | None = None
    dead: frozenset[int] | None = None  # the stones that the players agreed on, if it marks them

    @property
    def game(self) -> dict[str, Any]:
        return {"name": "go", "size": self.end.size}

    @property
    def players(self) -> tuple[str, str]:
        return self.properties.get("PB", ""), self.properties.get("PW", "")

    @property
    def result(self) -> str:
        return self.properties.get("RE", "")

    @property
    def has_rules(self) -> bool:
        return ruleset_spelt(self.properties.get("RU", "")) is not None

    def described(self) -> dict[str, Any]:
        first, *later = self.end.line()
        stones = sum(map(bool, first.stones))
        rules = self.end.rules.name if self.has_rules else None
        begun = {"size": first.size, "komi": self.komi, "setup_stones": stones, "rules": rules}
        told = {"moves": len(later), "winner": self.winner, "result": self.result}
        return begun | told | {"black": self.players[0], "white": self.players[1]}

    def title(self) -> str:
        size, stones = self.end.size, self.described()["setup_stones"]
        komi = "no komi given" if self.komi is None else f"komi {self.komi:g}"
        setup = {0: "", 1: ", 1 setup stone"}.get(stones, f", {stones} setup stones")
        return f"{size}x{size}, {komi}{setup}"

    def example(self) -> Example:
        first, *later = line = self.end.line()
        for number, (before, after) in enumerate(zip(line, later, strict=False), start=1):
            player = (first.to_play + number - 1) % 2
            if after.last and after.last[0] != player:
                raise RecordError("move out of turn", f"move {number}")
            if after.is_edited:
                raise RecordError("setup stones during the game", f"after move {number}")
            if after.prisoners[1 - player] > before.prisoners[1 - player]:
                raise RecordError("illegal move", f"move {number}: self-play allows no suicide")
        setup = Setup.of(first, MOST_MOVES + 1)
        outcome = {"black": 1, "draw": 0, "white": -1}.get(self.winner or "")
        rules, actions = rules_named(first.size), [action for _, action in self.moves()]
        return Example(rules, setup.text(), first.to_play, actions, outcome)

    def assuming(self, rules: str | None) -> tuple["Record", str]:
        ruleset = ruleset_named(rules) if rules and not self.has_rules else self.end.rules
        has_stones = self.end.handicap() or any(self.end.line()[0].stones)
        komi = self.komi if self.komi is not None else HANDICAP_KOMI if has_stones else ruleset.komi
        terms = "Counted by area" if ruleset == AREA else f"{ruleset.title} rules"
        if not self.has_rules:
            named = self.properties.get("RU")
            terms += f", as {named} rules are not known" if named else ", assumed"
        terms += f". Komi {komi:g}, assumed." if self.komi is None else f". Komi {komi:g}."
        return replace(self, end=self.end.with_terms(komi=komi, rules=ruleset), komi=komi), terms

    def boards(self) -> list[Goban]:
        movers = [player for player, _ in self.moves()] + [self.end.to_play]
        return [each.turn_of(mover) for each, mover in zip(self.end.line(), movers, strict=True)]

    def moves(self) -> list[tuple[int, int]]:
        return self.end.moves()

    def agreed_count(self) -> tuple[float, list[int]] | None:
        if self.dead is None:
            return None
        counted = count(self.end, self.dead)
        return counted.lead, counted.owners

    def written(self, notes: Mapping[int, Note]) -> bytes:
        """It says nothing of the rules or the komi that its file, or `assuming`, did not."""
        is_assumed = not self.has_rules and self.end.rules != AREA
        rules = self.end.rules.title if is_assumed else self.properties.get("RU")
        kept = {**self.properties, "RU": rules, "KM": self.komi}
        return goban_to_sgf(self.end, kept, notes, self.comments, self.dead)
