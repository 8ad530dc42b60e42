"""Pig, a dice game. Roll to add to your turn's total, or hold to bank it. A 1 loses it. First to 100 wins."""

import sparring

GOAL = 100
ROLL, HOLD, ONE = 0, 1, 2  # The actions. The die's faces follow ONE.
TOTAL, MOVER, ROLLING = 2, 3, 4  # The state starts with each player's banked points.


class Pig(sparring.Game):
    name = "pig"
    board = (1, 3)
    actions = 8
    cell_kinds = GOAL + 6

    def start(self):
        return [0, 0, 0, 0, 0]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        return state[MOVER] if state[state[MOVER]] + state[TOTAL] >= GOAL else sparring.ONGOING

    @staticmethod
    def chances(state, weights):
        if state[ROLLING]:
            weights[ONE:] = 1

    @staticmethod
    def legal(state, mask):
        mask[ROLL], mask[HOLD] = True, state[TOTAL] > 0

    @staticmethod
    def play(state, action, after):
        after[ROLLING] = action == ROLL
        if action == HOLD:
            after[state[MOVER]] += state[TOTAL]
        if action in (HOLD, ONE):
            after[TOTAL], after[MOVER] = 0, 1 - state[MOVER]
        elif action != ROLL:
            after[TOTAL] += action - ONE + 1

    @staticmethod
    def observe(state, cells):
        cells[0], cells[1], cells[2] = state[state[MOVER]], state[1 - state[MOVER]], state[TOTAL]

    def action_name(self, state, action):
        return ("roll", "hold", "1", "2", "3", "4", "5", "6")[action]

    def draw(self, state):
        counts = {self.sides[0]: state[0], "this turn": state[TOTAL], self.sides[1]: state[1]}
        return sparring.Picture([[sparring.Square(text=str(n), label=name) for name, n in counts.items()]])
