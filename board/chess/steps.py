"""The ways in which pieces move, as ranks up and files to the right. This needs no JAX."""

import numpy as np

DIRECTIONS = np.array([(1, 0), (1, 1), (0, 1), (-1, 1), (-1, 0), (-1, -1), (0, -1), (1, -1)])
UP, UP_RIGHT, RIGHT, LEFT, UP_LEFT = 0, 1, 2, 6, 7
JUMPS = np.array([(2, 1), (1, 2), (-1, 2), (-2, 1), (-2, -1), (-1, -2), (1, -2), (2, -1)])
