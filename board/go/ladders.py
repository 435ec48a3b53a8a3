"""Reading whether a chain is captured by one atari after another, in plain Python."""

from collections.abc import Iterator
from itertools import count

from board.errors import IllegalMoveError
from board.go.goban import Goban, neighbours

SHORT_LADDER = 3  # ataris. A search reads so few by itself, and they may be a useful sacrifice.
LONGEST_LADDER = 100
MOST_POSITIONS = 2000  # for one chain, as kos could multiply them without end


def lost_ladders(board: Goban) -> set[int]:
    """Find the mover's moves that run from atari into a long ladder, and are caught at its end."""
    lost = set()
    for chain in board.chains():
        liberties = board.liberties(chain)
        if board.stones[chain[0]] == 1 + board.to_play and len(liberties) == 1:
            run = min(liberties)
            after = placed(board, board.to_play, run)
            if after and falls(after, run, LONGEST_LADDER) and not falls(after, run, SHORT_LADDER):
                lost.add(run)
    return lost


def falls(board: Goban, stone: int, depth: int) -> bool:
    """Say whether the opponent, moving first, captures this chain after at most `depth` ataris."""
    return _falls(board, stone, depth, count())


def _falls(board: Goban, stone: int, depth: int, positions: Iterator[int]) -> bool:
    liberties, attacker = board.liberties(board.chain(stone)), 2 - board.stones[stone]
    if len(liberties) == 1:
        return placed(board, attacker, min(liberties)) is not None
    if len(liberties) > 2 or not depth or next(positions) > MOST_POSITIONS:
        return False
    for attacked in filter(None, (placed(board, attacker, each) for each in liberties)):
        replies = (placed(attacked, 1 - attacker, each) for each in defences(attacked, stone, 1))
        if all(_falls(each, stone, depth - 1, positions) for each in replies if each):
            return True
    return False


def defences(board: Goban, stone: int, most_liberties: int) -> set[int]:
    """List a chain's liberties, and those of the enemies beside it that have so few."""
    chain, around = board.chain(stone), neighbours(board.size)
    enemies = {
        n for point in chain for n in around[point] if board.stones[n] == 3 - board.stones[stone]
    }
    theirs = (board.liberties(board.chain(each)) for each in enemies)
    return board.liberties(chain).union(*(each for each in theirs if len(each) <= most_liberties))


def placed(board: Goban, player: int, point: int) -> Goban | None:
    """Give the position after this player's stone, or None if the rules refuse it."""
    try:
        return board.turn_of(player).play(point)
    except IllegalMoveError:
        return None
