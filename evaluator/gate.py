"""Whether a candidate has won its match, lost it, or must play on.

The sequential gate does the job of the SPRT of engine testing, with no model of the scores. It
makes two bets on each pair of games, each with a capital that starts at 1. One
bets that the candidate will score more than a clearly weaker player would, the other that it will
score less than a clearly stronger one. If the candidate *is* clearly weaker, the first bet is at
best fair, and by Ville's inequality its capital reaches 1 / error_rate with a chance of at most
error_rate. Likewise the second. That holds however draws and openings shape the scores, and needs
no estimate of their variance, which is zero when every pair ties.

A young network improves so fast that the champion falls far behind during one long match, and
self-play with it. So a young candidate's match is short: more mistakes, each soon made good.
"""

import math

from infra.recipe.evaluator import EvaluatorSettings
from infra.run.standings import PAIR_SCORES, Match, Verdict
from players.matches.score import expected_score

PAIR_VARIANCE = 0.125  # of two independent even games; it sizes the bets, not the error rates
YOUNG_GAMES = 16  # a young candidate's match is a multiple of this


def is_young(settings: EvaluatorSettings, steps: float) -> bool:
    return settings.gate == "sequential" and steps < settings.young_steps


def most_games(settings: EvaluatorSettings, match: Match, steps: float = math.inf) -> int:
    """Give the match's greatest length, if its network has been trained for so many steps."""
    if match.purpose == "rating":
        return settings.rating_games
    if not is_young(settings, steps):
        return settings.games
    rounds = max(1, round(settings.games * steps / settings.young_steps / YOUNG_GAMES))
    return min(settings.games, YOUNG_GAMES * rounds)


def verdict(settings: EvaluatorSettings, match: Match, steps: float = math.inf) -> Verdict | None:
    """Return None while the match must go on."""
    is_over = match.games >= most_games(settings, match, steps)
    if match.purpose == "rating":
        return "rated" if is_over else None
    if settings.gate == "off":
        return "promoted"
    if settings.gate == "sequential" and (decided := _sequential(settings, match)):
        return decided
    if not is_over:
        return None
    if is_young(settings, steps):
        return "promoted" if match.points > match.games / 2 else "rejected"
    won = settings.gate == "fixed" and match.points / match.games > settings.winning_share
    return "promoted" if won else "rejected"


def _sequential(settings: EvaluatorSettings, match: Match) -> Verdict | None:
    weaker, stronger, stake = _bets(settings)

    def is_significant(gains: list[float]) -> bool:
        growth = sum(
            n * math.log1p(stake * gain) for n, gain in zip(match.pairs, gains, strict=True)
        )
        return growth >= -math.log(settings.error_rate)

    has_won = match.points > match.games / 2
    if has_won and is_significant([score - weaker for score in PAIR_SCORES]):
        return "promoted"
    if is_significant([stronger - score for score in PAIR_SCORES]):
        return "rejected"
    return None


def fewest_games_to_promote(settings: EvaluatorSettings) -> int:
    """Say how long a clean sweep must be, once candidates are no longer young."""
    if settings.gate != "sequential":
        return 0
    weaker, _, stake = _bets(settings)
    return 2 * math.ceil(-math.log(settings.error_rate) / math.log1p(stake * (1 - weaker)))


def _bets(settings: EvaluatorSettings) -> tuple[float, float, float]:
    """Return the scores of a clearly weaker and a clearly stronger player, and the stake."""
    weaker, stronger = expected_score(-settings.weaker_elo), expected_score(settings.stronger_elo)
    gap = stronger - weaker
    return weaker, stronger, gap / (PAIR_VARIANCE + gap**2)  # it grows capital about fastest
