"""Cubeless backgammon. Each checker's move by one die is one action; `board.py` lays out the state."""

from collections.abc import Sequence
from functools import cached_property
from typing import ClassVar

import numpy as np

from sparring.arrays import Cells, Doubles, Mask, State
from sparring.compiled.bits import lowest_bit
from sparring.compiled.jit import kernel
from sparring.games.backgammon.board import (
    ACTIONS,
    BAR,
    HIGH,
    HOME_POINTS,
    IN_PLAY,
    LEFT,
    OFF,
    OPENING,
    PASS,
    POINTS,
    ROLLS,
    SECOND_PLAYER,
    START_POINTS,
    THEIRS,
    TURN,
    UNEVEN_ROLLS,
    Board,
    count_at,
    dice_bits,
    dice_left,
    dice_of_roll,
    hand_over,
    legal_sources,
    movable,
    occupied,
    open_points,
    transfer,
)
from sparring.games.backgammon.files import BackgammonFiles
from sparring.games.backgammon.notation import moves_meant, name_of_actions, split_moves, steps_of
from sparring.games.backgammon.picture import SIDES, picture_of, place_of
from sparring.games.backgammon.position_ids import position_id, read_ids, write_ids
from sparring.games.backgammon.view import (
    CELL_KINDS,
    POINT_CELLS,
    TRAINING_DEFAULTS,
    backgammon_layout,
    write_cells,
)
from sparring.rules.contract import Game
from sparring.rules.layout import Layout, Patterns, Symmetry
from sparring.rules.picture import Gesture, Picture
from sparring.rules.position import Position
from sparring.rules.results import ONGOING

ROLL_BITS = np.array([dice_bits(dice_of_roll(*roll)) for roll in ROLLS])
FIRST_DOUBLE, ROLL_COUNT = len(UNEVEN_ROLLS), len(ROLLS)
THEIRS_IN_PLAY = (POINTS | 1) << THEIRS


class Backgammon(Game):
    name = "backgammon"
    board = (1, POINT_CELLS)
    actions = ACTIONS
    cell_kinds = CELL_KINDS
    extra_cells = len(CELL_KINDS) - POINT_CELLS
    score_range = (-3, 3)
    sides = SIDES
    merges_moves = True
    training_defaults: ClassVar = TRAINING_DEFAULTS

    def start(self) -> list[int]:
        """The first player is whoever wins the opening roll, so that roll is never a double."""
        points = [START_POINTS.get(point, 0) for point in range(BAR + 1)]
        return [*Board(points, points).packed()[:TURN], OPENING]

    @staticmethod
    @kernel
    def mover(state: State) -> int:
        return int(state[TURN] & SECOND_PLAYER)

    @staticmethod
    @kernel
    def outcome(state: State) -> int:
        """The winner has always just moved."""
        return ONGOING if occupied(state) & THEIRS_IN_PLAY else int(~state[TURN] & SECOND_PLAYER)

    @staticmethod
    @kernel
    def scores(state: State, scores: Doubles) -> None:
        mine, loser = occupied(state), state[TURN] & SECOND_PLAYER
        points = 1 if mine & 1 << OFF else 3 if (mine & IN_PLAY) >> BAR - HOME_POINTS else 2
        scores[loser], scores[1 - loser] = -points, points

    @staticmethod
    @kernel
    def chances(state: State, weights: Doubles) -> None:
        if not state[TURN] >> LEFT:
            double = 0.0 if state[TURN] & OPENING else 1.0
            for roll in range(ROLL_COUNT):
                weights[roll] = 2.0 if roll < FIRST_DOUBLE else double

    @staticmethod
    @kernel
    def legal(state: State, mask: Mask) -> None:
        highs, lows = legal_sources(state)
        actions = highs | lows << BAR
        mask[PASS] = not actions
        while actions:
            mask[lowest_bit(actions)] = True
            actions &= actions - 1

    @staticmethod
    @kernel
    def play(state: State, action: int, after: State) -> None:
        high, low, left = dice_left(state)
        side = state[TURN] & SECOND_PLAYER
        if not left:
            after[TURN] = side | ROLL_BITS[action]
            return
        if action != PASS:
            source, die, other = (action - BAR, low, high) if action > BAR else (action, high, low or high)
            target = 1 << max(source - die, OFF)
            blot = state[0] & (target & POINTS) << THEIRS
            transfer(after, 1 << source | blot, target | (1 << THEIRS if blot else 0))
            if left > 1 and movable(occupied(after) & IN_PLAY, open_points(after), other):
                after[TURN] = side | other << HIGH | left - 1 << LEFT
                return
        hand_over(after)

    @staticmethod
    @kernel
    def observe(state: State, cells: Cells) -> None:
        write_cells(state, cells)

    @staticmethod
    @kernel
    def mid_turn(state: State) -> bool:
        _, low, left = dice_left(state)
        return not low and 0 < left < 4

    @staticmethod
    @kernel
    def heuristic(state: State) -> float:
        """The mover's lead in pips."""
        lead = 0
        for point in range(1, BAR + 1):
            lead += point * (count_at(state, 63 - point) - count_at(state, point))
        return float(lead)

    def patterns(self) -> Patterns:
        return self.layout.patterns

    @cached_property
    def layout(self) -> Layout:
        return backgammon_layout()

    def symmetries(self) -> Sequence[Symmetry]:
        return ()

    def action_name(self, state: State, action: int) -> str:
        return name_of_actions(state, (action,))

    def move_name(self, state: State, actions: Sequence[int]) -> str:
        return name_of_actions(state, actions)

    def moves_meant(self, text: str, legal_moves: Sequence[str]) -> list[str]:
        return moves_meant(text, legal_moves)

    def read_position(self, text: str) -> tuple[Sequence[int], list[str]]:
        board, moves = read_ids(text)
        if board and not any(board.mine[1:]):  # The rules look for the winner only in the opponent's place.
            board = Board(board.theirs, board.mine, 1 - board.mover)
        return board.packed() if board else self.start_state, split_moves(moves)

    def write_position(self, start: State, moves: Sequence[str]) -> str:
        is_set_up = tuple(start.tolist()) != self.start_state
        return " ".join([write_ids(Board.of(start)), *moves] if is_set_up else moves)

    def position_id(self, position: Position) -> str:
        """GNU Backgammon's position ID: where the checkers stand, seen by the player to move."""
        return position_id(Board.of(position.state))

    @property
    def file_format(self) -> BackgammonFiles:
        return BackgammonFiles(self)

    def draw(self, state: State) -> Picture:
        return picture_of(Board.of(state))

    def gesture(self, state: State, action: int) -> Gesture:
        if action == PASS or not state[TURN] >> LEFT:
            return Gesture()
        side, [(source, target)] = int(state[TURN] & SECOND_PLAYER), steps_of(state, [action])
        return Gesture(place_of(side, target), place_of(side, source))
