"""Lights out, a puzzle. A press flips a lamp and those beside it. Chance presses 5 lamps, and you have 8
presses to put them all out. That scores 1, and 1 more for each press to spare."""

from dataclasses import replace

import sparring

SIZE, SCRAMBLE, ALLOWED = 4, 5, 8
PRESSES = SIZE * SIZE  # The state: the lamps, and then all presses so far, with chance's.


class Lights(sparring.Game):
    name = "lights"
    players = 1
    board = (SIZE, SIZE)
    actions = SIZE * SIZE
    extra_cells = 1
    cell_kinds = (2,) * SIZE * SIZE + (SCRAMBLE + ALLOWED + 1,)
    score_range = (0, ALLOWED + 1)

    def start(self):
        return [0] * (PRESSES + 1)

    @staticmethod
    def mover(state):
        return 0

    @staticmethod
    def chances(state, weights):
        if state[PRESSES] < SCRAMBLE:
            weights[:] = 1

    @staticmethod
    def outcome(state):
        if state[PRESSES] >= SCRAMBLE and state[:PRESSES].sum() == 0:
            return 0
        return sparring.DRAW if state[PRESSES] == SCRAMBLE + ALLOWED else sparring.ONGOING

    @staticmethod
    def scores(state, scores):
        if state[:PRESSES].sum() == 0:
            scores[0] = 1 + SCRAMBLE + ALLOWED - state[PRESSES]

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        for lamp in range(SIZE * SIZE):
            if abs(lamp // SIZE - action // SIZE) + abs(lamp % SIZE - action % SIZE) <= 1:
                after[lamp] = 1 - state[lamp]
        after[PRESSES] += 1

    @staticmethod
    def observe(state, cells):
        cells[:] = state

    def draw(self, state):
        return replace(super().draw(state), caption=f"Presses left: {SCRAMBLE + ALLOWED - state[PRESSES]}")
