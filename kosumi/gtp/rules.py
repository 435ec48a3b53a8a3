"""Reading rules as KataGo's commands write them: a name, or a JSON object."""

import json
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, ConfigDict, ValidationError
from pydantic.alias_generators import to_camel

from board.go.rulesets import RULESETS, Ruleset, ruleset_spelt
from kosumi.gtp.protocol import CommandError


class Fields(BaseModel):
    """The keys of that object, and the values that Kosumi can play by."""

    model_config = ConfigDict(alias_generator=to_camel, extra="forbid")

    friendly_pass_ok: bool
    has_button: Literal[False]
    ko: Literal["SIMPLE", "POSITIONAL", "SITUATIONAL"]
    scoring: Literal["AREA", "TERRITORY"]
    suicide: bool
    tax: Literal["NONE", "SEKI"]
    white_handicap_bonus: Literal["0", "N-1", "N"]


def read(text: str, now: Ruleset) -> Ruleset:
    """An object need only have the keys that change."""
    if not text.startswith("{"):
        if rules := ruleset_spelt(text):
            return rules
        raise CommandError(f"unknown rules: choose from {', '.join(RULESETS)}")
    try:
        given = json.loads(text)
        fields = Fields.model_validate(now.for_katago() | given)
    except ValidationError as error:
        fault = error.errors()[0]
        raise CommandError(f"unsupported rules: {fault['loc'][0]}: {fault['msg']}") from None
    except (ValueError, RecursionError):
        raise CommandError("syntax error: the rules are not a JSON object") from None
    by_territory = fields.scoring == "TERRITORY"
    if "tax" in given and (fields.tax == "SEKI") != by_territory:
        raise CommandError("unsupported rules: tax is SEKI by territory, and NONE by area")
    rules = replace(
        now,
        by_territory=by_territory,
        ko=fields.ko.lower(),  # type: ignore[arg-type]
        suicide=fields.suicide,
        compensation=fields.white_handicap_bonus,
        is_agreed=fields.friendly_pass_ok or by_territory,
    )
    same = (each for each in RULESETS.values() if each.for_katago() == rules.for_katago())
    return next(same, rules)
