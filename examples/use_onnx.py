"""Evaluate a position of Go with an exported network, by docs/formats.md and with no Kosumi.

    kosumi export bundled --to go9.onnx
    python examples/use_onnx.py go9.onnx E5 C3

To stay short it takes only moves that capture nothing, and no passes.
"""

import sys

import numpy as np
import onnxruntime
from scipy import ndimage

COLUMNS = "ABCDEFGHJKLMNOPQRST"


def liberties(board: np.ndarray, colour: int) -> np.ndarray:
    """Give each stone of this colour the liberties of its chain, and other points -1."""
    chains, count = ndimage.label(board == colour)
    found = [(ndimage.binary_dilation(chains == n + 1) & (board == 0)).sum() for n in range(count)]
    return np.array([-1, *found])[chains]


def planes_after(moves: list[str], size: int, komi: float = 7.5) -> np.ndarray:
    points = [(size - int(move[1:]), COLUMNS.index(move[0])) for move in moves]
    board, planes = np.zeros((size, size)), np.zeros((size, size, 16), np.float32)
    for age, point in enumerate(reversed(points)):
        board[point] = 1 if age % 2 else -1  # 1 is the mover's
        if age < 3:
            planes[(*point, 8 + age)] = 1
    for side, colour in enumerate((1, -1)):
        planes[..., side] = board == colour
        planes[..., 2 + 3 * side : 5 + 3 * side] = liberties(board, colour)[..., None] == [1, 2, 3]
    for point in map(tuple, np.argwhere(board == 0)):
        (tried := board.copy())[point] = 1
        planes[(*point, 11)] = liberties(tried, 1)[point] == 0 and liberties(tried, -1).all()
    is_black = len(moves) % 2 == 0
    planes[..., 12:15] = 1, is_black, (-komi if is_black else komi) / 15
    return planes


def evaluate(path: str, moves: list[str]) -> dict[str, np.ndarray]:
    session = onnxruntime.InferenceSession(path)
    planes = planes_after(moves, size=session.get_inputs()[0].shape[1])
    outputs = zip(session.get_outputs(), session.run(None, {"planes": planes[None]}), strict=True)
    return {output.name: array[0] for output, array in outputs}


if __name__ == "__main__":
    print(evaluate(sys.argv[1], sys.argv[2:]))
