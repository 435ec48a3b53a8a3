"""`kosumi.Chess`, which is apart from the other rules because it needs the chess extra."""
# ruff: noqa: E402

from kosumi.packages import check_unshadowed

check_unshadowed("board")

from board.machine import extras

extras.require("chess")

from board.chess.game import Chess as Chess
