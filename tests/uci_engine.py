"""A UCI engine for tests: `uci_engine.py BEHAVIOUR`. It plays the first move, or misbehaves."""

import shlex
import sys
import time


def player(behaviour):
    return f"uci:{shlex.join([sys.executable, __file__, behaviour])}"


def main(behaviour):
    import chess

    for line in sys.stdin:
        command, *words = line.split()
        if command == "position":
            board = chess.Board()
            for word in words[2:]:
                board.push_uci(word)
        elif command == "go":
            if behaviour == "dies":
                return
            time.sleep(600 * (behaviour == "hangs"))
            move = {"cheats": "a1h8", "passes": "0000"}.get(
                behaviour, next(iter(board.legal_moves))
            )
            print(f"bestmove {move}", flush=True)
        elif command == "quit":
            return
        elif reply := {"uci": "uciok", "isready": "readyok"}.get(command):
            print(reply, flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
