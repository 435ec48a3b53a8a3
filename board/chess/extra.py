"""Saying so if chess's optional packages are not installed."""

from importlib.util import find_spec

from board.errors import GameError

PACKAGES = ("chess", "numba")


def require() -> None:
    if not all(map(find_spec, PACKAGES)):
        raise GameError(
            "Chess needs python-chess and Numba. Run `make install-chess`, or install "
            "Kosumi as kosumi[chess]."
        )
