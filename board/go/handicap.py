"""Where handicap stones go, as the Go Text Protocol lays down."""

SMALLEST_BOARD = 7


def most_fixed_stones(size: int) -> int:
    if size < SMALLEST_BOARD:
        return 0
    return 9 if size % 2 and size > SMALLEST_BOARD else 4


def fixed_handicap(size: int, stones: int) -> list[int]:
    """Raises ValueError if the board has no fixed placement of that many."""
    if not 2 <= stones <= most_fixed_stones(size):
        raise ValueError(f"there is no fixed handicap of {stones} on {size}x{size}")
    top = left = 3 if size >= 13 else 2
    bottom = right = size - 1 - top
    middle = size // 2
    corners = [(bottom, left), (top, right), (top, left), (bottom, right)]
    sides = [(middle, left), (middle, right), (bottom, middle), (top, middle)]
    points = (corners + sides)[:stones]
    if stones > 4 and stones % 2:
        points = [*points[: stones - 1], (middle, middle)]
    return [row * size + column for row, column in points]
