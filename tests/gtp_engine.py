"""A GTP engine for tests: `engine.py BEHAVIOUR`. It plays at random, until it misbehaves."""

import shlex
import sys
import time
from pathlib import Path


def player(behaviour):
    return f"gtp:{shlex.join([sys.executable, __file__, behaviour])}"


def main(behaviour):
    sys.path.insert(0, str(Path(__file__).parents[1]))
    from board.go import notation
    from board.go.arena import GoArena
    from board.go.goban import Goban
    from players.player import RandomPlayer

    board, chooser = Goban.begin(5, 0), RandomPlayer(GoArena(5, 0), seed=1)
    for line in sys.stdin:
        command, *words = line.split()
        reply = ""
        if command == "boardsize":
            board = Goban.begin(int(words[0]), 0)
        elif command == "play":
            board = board.play(notation.action_at(words[1], board.size))
        elif command == "genmove" and len(board.moves()) > 4 and behaviour != "behaves":
            if behaviour == "dies":
                sys.exit("out of memory")
            time.sleep(600 * (behaviour == "hangs"))
            occupied = notation.vertex(board.points_of(0)[0], board.size)
            reply = {"cheats": occupied, "babbles": "hello", "resigns": "RESIGN"}[behaviour]
        elif command == "genmove":
            board = board.play(action := chooser.move(board))
            reply = notation.vertex(action, board.size)
        print(f"a banner\r\n= {reply}\r\n\r", flush=True)
        if command == "quit":
            return


if __name__ == "__main__":
    main(sys.argv[1])
