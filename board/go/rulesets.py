"""The rules that people play Go by, as far as they differ in what is legal and in the count."""

import json
import re
from dataclasses import dataclass
from typing import Literal

from board.errors import GameError


@dataclass(frozen=True)
class Ruleset:
    """One set of rules. The defaults are those of self-play, but for `is_agreed`."""

    name: str
    title: str  # as SGF's RU has it
    komi: float = 7.5  # the usual one, in an even game
    by_territory: bool = False  # territory and prisoners, or else area
    ko: Literal["simple", "positional", "situational"] = "positional"
    suicide: bool = False  # of more than one stone
    compensation: Literal["0", "N-1", "N"] = "0"  # White's points for N handicap stones
    is_agreed: bool = True  # dead stones are taken off by agreement, or else count as alive

    def points_for(self, handicap: int) -> int:
        return {"0": 0, "N-1": max(0, handicap - 1), "N": handicap}[self.compensation]

    def for_katago(self) -> dict[str, object]:
        """Give KataGo's JSON object. Its names mean other rules: `chinese` has no superko there."""
        return {
            "friendlyPassOk": self.is_agreed and not self.by_territory,
            "hasButton": False,
            "ko": self.ko.upper(),
            "scoring": "TERRITORY" if self.by_territory else "AREA",
            "suicide": self.suicide,
            "tax": "SEKI" if self.by_territory else "NONE",
            "whiteHandicapBonus": self.compensation,
        }

    def as_json(self) -> str:
        return json.dumps(self.for_katago(), separators=(",", ":"))


AREA = Ruleset("area", "Area")
"""In force where none are named."""
CHINESE = Ruleset("chinese", "Chinese", compensation="N")
JAPANESE = Ruleset("japanese", "Japanese", 6.5, by_territory=True, ko="simple")
KOREAN = Ruleset("korean", "Korean", 6.5, by_territory=True, ko="simple")
AGA = Ruleset("aga", "AGA", ko="situational", compensation="N-1")  # pass stones make it area
NEW_ZEALAND = Ruleset("new-zealand", "NZ", 7, ko="situational", suicide=True)
TROMP_TAYLOR = Ruleset("tromp-taylor", "Tromp-Taylor", suicide=True, is_agreed=False)

RULESETS = {
    each.name: each for each in (AREA, CHINESE, JAPANESE, KOREAN, AGA, NEW_ZEALAND, TROMP_TAYLOR)
}
SPELLINGS = {
    r"area$": AREA,
    r"chin|cn$|中[国國]|중국": CHINESE,
    r"jap|jpn?$|日本|일본": JAPANESE,
    r"korea|kr$|[韩韓][国國]|한국": KOREAN,
    r"[ab]ga(?!.?button)|french": AGA,
    r"new.?zealand|nz": NEW_ZEALAND,
    r"tromp|tt$": TROMP_TAYLOR,
}


def ruleset_spelt(text: str) -> Ruleset | None:
    """Recognise a name as records and servers write it."""
    text = text.strip().lower()
    return next((each for spelling, each in SPELLINGS.items() if re.match(spelling, text)), None)


def ruleset_named(text: str) -> Ruleset:
    if found := ruleset_spelt(text):
        return found
    raise GameError(f"There are no rules called {text}. Choose from {', '.join(RULESETS)}.")
