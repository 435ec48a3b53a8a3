import os
import sys

if sys.path[:1] == [os.getcwd()]:  # noqa: PTH109
    sys.path.append(sys.path.pop(0))  # so that a chess.py or a random.py there shadows nothing

from kosumi.cli import main

main()
