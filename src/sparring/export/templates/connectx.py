"""A ConnectX agent that needs only NumPy. The last line of this file holds its weights.

A board is a list in rows from the top left: 0 for an empty square, else its player's mark, 1 or 2.
"""

import base64
import zlib
from typing import Any

import numpy as np

MODEL: dict[str, Any] = {}
PLAYABLE = 3


def load(description: dict[str, Any], packed: str) -> dict[str, Any]:
    planes = np.frombuffer(zlib.decompress(base64.b64decode(packed)), np.uint8).reshape(4, -1)
    numbers, shapes = np.stack(list(planes), axis=1).view("<f4").ravel(), description["shapes"]
    pieces = np.split(numbers, np.cumsum([np.prod(shape) for shape in shapes])[:-1])
    arrays = [piece.reshape(shapes[i]) for i, piece in enumerate(pieces)]
    strides, places, turns, units = (array.astype(int) for array in arrays[:4])
    table, basis, bias, *rest = arrays[4:]
    return description | {
        "strides": strides,
        "places": places,
        "turns": turns,
        "units": units,
        "table": np.pad(table @ basis if len(basis) else table, ((1, 0), (0, 0))),
        "bias": bias,
        "layers": [(rest[i].astype(int), rest[i + 1], rest[i + 2]) for i in range(0, len(rest), 3)],
    }


def network(cells: list[int]) -> Any:
    picked = np.array([*cells, 1]) @ MODEL["strides"]
    rows = MODEL["table"][MODEL["places"][picked, None], MODEL["units"][MODEL["turns"][picked]]]
    before = features = rows.sum(axis=0) + MODEL["bias"]
    for index, (taps, weights, bias) in enumerate(MODEL["layers"]):
        squares = np.maximum(features, 0).reshape(-1, len(weights) // taps.shape[1])
        gathered = np.concatenate([np.zeros_like(squares[:1]), squares])[taps].reshape(len(taps), -1)
        result = (gathered @ weights + bias).ravel()
        before, features = features, result + before if MODEL["residual"][index] else result
    return features


def landings(board: list[int]) -> dict[int, int]:
    """The lowest empty square of each column that has one."""
    return dict(sorted((square % MODEL["columns"], square) for square, mark in enumerate(board) if not mark))


def outputs(board: list[int], mark: int) -> list[Any]:
    """The network's, for the board and, if it was trained on both, for its mirror image."""
    squares = np.array([0 if held == 0 else 1 if held == mark else 2 for held in board])
    squares[list(landings(board).values())] = PLAYABLE
    grid, extras = squares.reshape(MODEL["rows"], -1), [mark - 1, len(board) - board.count(0)]
    return [network([*image.ravel(), *extras]) for image in (grid, grid[:, ::-1])[: 1 + MODEL["symmetric"]]]


def makes_four(board: list[int], square: int) -> bool:
    rows, columns = MODEL["rows"], MODEL["columns"]
    for down, right in ((0, 1), (1, 0), (1, 1), (1, -1)):
        run = 0
        for step in range(-3, 4):
            row, column = square // columns + step * down, square % columns + step * right
            is_own = (
                0 <= row < rows and 0 <= column < columns and board[row * columns + column] == board[square]
            )
            run = run + 1 if is_own else 0
            if run == 4:
                return True
    return False


def worth(board: list[int], mark: int, square: int) -> tuple[bool, float]:
    """Whether a stone on `square` surely wins, and its value. Forced replies are played through."""
    board, mover, factor = board.copy(), mark, 1.0
    while True:
        board[square] = mover
        if makes_four(board, square):
            return mover == mark, factor
        replies = list(landings(board).values())
        mover, factor = 3 - mover, -factor * MODEL["discount"]
        if not replies:
            return False, 0.0
        if len(replies) > 1:
            return False, factor * float(np.tanh(outputs(board, mover)).mean())
        square = replies[0]


def scores(board: list[int], mark: int) -> dict[int, tuple[bool, float]]:
    """For each open column, whether it is known to win, and its value or its logit."""
    if MODEL["kind"] == "value":
        return {column: worth(board, mark, square) for column, square in landings(board).items()}
    logits = [found[: MODEL["columns"]] for found in outputs(board, mark)]
    mean = (logits[0] + logits[1][::-1]) / 2 if MODEL["symmetric"] else logits[0]
    return {column: (False, float(mean[column])) for column in landings(board)}


def agent(observation: Any, configuration: Any = None) -> int:
    """The column to play, from 0. Kaggle calls the last function of a file."""
    own = {"columns": MODEL["columns"], "rows": MODEL["rows"], "inarow": 4}
    for name, value in own.items():
        given = (
            configuration.get(name) if isinstance(configuration, dict) else getattr(configuration, name, None)
        )
        if given not in (None, value):
            raise ValueError(f"This agent was trained with {name} = {value}, not {given}.")
    seen = observation if isinstance(observation, dict) else vars(observation)
    found = scores(list(seen["board"]), seen["mark"])
    return max(found, key=found.__getitem__)
