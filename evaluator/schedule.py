"""Whom the champion plays next, to be rated: a rung, an older champion, or a yardstick."""

from collections import Counter
from collections.abc import Collection
from itertools import takewhile

from evaluator.strength import RunRatings
from infra.recipe.evaluator import Yardstick
from players.ladder.file import INFORMATIVE_ELO, Ladder, Rung

SETTLED_ERROR, SETTLED_GAMES = 90, 160  # a run's last champion plays on until it has either
MOST_GAMES = 400  # for one that lasts


def next_opponent(ratings: RunRatings, is_trained: bool, is_last: bool) -> Rung | int | None:
    """Choose a rung if one is near, or else an older champion. None if it has played enough.

    A run that `is_trained` began from another network, and so begins high on the ladder.
    """
    ladder, champion = ratings.ladder, ratings.standings.champion
    if not (ladder and (champion or is_trained)):
        return _older_champion(ratings)
    played = Counter({r.opponent: r.games for r in ratings.rounds if r.network == champion})
    elo, elos = _guess(ratings, ladder, is_trained), [rung.elo for rung in ladder.rungs]
    if elo > max(elos) + INFORMATIVE_ELO:
        return _older_champion(ratings)
    if played:
        is_settled = ratings.placings[champion].error <= SETTLED_ERROR
        is_settled |= played.total() >= SETTLED_GAMES
        is_below = elo < min(elos) - INFORMATIVE_ELO
        if is_below or (is_last and is_settled) or played.total() >= MOST_GAMES:
            return None
    return ladder.next_rung(elo, ratings.settings.simulations, played)


def next_yardstick(ratings: RunRatings, failing: Collection[Yardstick]) -> Yardstick | None:
    """Choose the one that has played least, of those that the champion has games left with."""
    total, own = Counter[str](), Counter[str]()
    for result in ratings.meetings:
        total[result.opponent] += result.games
        if result.network == ratings.standings.champion:
            own[result.opponent] += result.games
    settings = ratings.settings
    due = [each for each in settings.yardsticks if own[each.name] < settings.yardstick_games]
    return min((e for e in due if e not in failing), key=lambda e: total[e.name], default=None)


def _guess(ratings: RunRatings, ladder: Ladder, is_trained: bool) -> float:
    if ratings.rounds:
        rated = [each for each in ratings.standings.champions if each in ratings.fit]
        return ratings.fit.placing(rated[-1]).elo
    has_played_elsewhere = any(each.ladder for each in ratings.standings.results)
    if not (is_trained or has_played_elsewhere):
        return min(rung.elo for rung in ladder.rungs)
    # The top rungs search so long that one round against them can take many minutes.
    longest = max(ratings.settings.simulations, min(rung.simulations for rung in ladder.rungs))
    return max(rung.elo for rung in ladder.rungs if rung.simulations <= longest)


def _older_champion(ratings: RunRatings) -> int | None:
    """Choose one for the champion to meet, unless it has met one since its gate.

    The older the better, as one match then checks several links of the chain. With a spacing, the
    gate must first have played so many games since the last such match, and the opponent is old
    enough to check every link that was passed over.
    """
    matches, (*older, champion) = ratings.standings.matches, ratings.standings.champions
    spacing, fit = ratings.settings.rating_spacing, ratings.fit
    own = [match for match in matches if match.network == champion]
    if not older or any(match.purpose == "rating" for match in own):
        return None
    since = takewhile(lambda match: match.purpose == "gate", reversed(matches))
    if any(match.games for match in own) and sum(match.games for match in since) < spacing:
        return None
    rated = [network for network in older if network in fit]
    if champion not in fit or len(rated) == 1:  # the gate is off, or this is the first promotion
        return rated[-1]
    lowest = fit.placing(champion).elo - INFORMATIVE_ELO
    within_reach = (each for each in rated[:-1] if fit.placing(each).elo >= lowest)
    checked = [0, *ratings.placings, *(m.network for m in matches if m.purpose == "rating")]
    last_checked = max(each for each in checked if each < champion)
    return min(next(within_reach, rated[-2]), last_checked if spacing else champion)
