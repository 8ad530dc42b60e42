"""Tiny games with chance, scores and secrets. A number in the state picks a variant, to save compiling."""

import math

import sparring

SOUND, NEGATIVE, INFINITE, OVERPAYS, ROLLS_FOR_EVER, TRAPS, COUNTS_FOR_EVER = range(7)
WEIGHTS_WRITE, SCORES_WRITE, PAYS_THE_LOSER, THIRD_MOVES, THIRD_WINS = range(7, 12)
MOVER, STEPS, LEFT, FLAW = 2, 3, 4, 5


class Race(sparring.Game):
    """Roll 0, 1 or 2, with weights 1, 2 and 1. For each pip, step on or stay. The first to step 4 times wins,
    and is paid the lead. The rolls share their numbers with the moves, and mid_turn holds right after one."""

    name, board, actions = "race", (1, 3), 3
    cell_kinds, score_range = (5, 5, 3), (-4, 4)

    def __init__(self, flaw=SOUND):
        self.flaw = flaw

    def start(self):
        return [0, 0, 0, 0, 0, self.flaw]

    @staticmethod
    def mover(state):
        return state[MOVER] * (2 if state[FLAW] == THIRD_MOVES else 1)

    @staticmethod
    def outcome(state):
        if max(state[0], state[1]) < 4:
            return sparring.ONGOING
        return 2 if state[FLAW] == THIRD_WINS else 0 if state[0] == 4 else 1

    @staticmethod
    def chances(state, weights):
        flaw = state[FLAW] if state[0] == 2 else SOUND
        if not state[LEFT] or flaw in (ROLLS_FOR_EVER, COUNTS_FOR_EVER):
            weights[0], weights[1], weights[2] = 1, 2, 1
        if flaw in (NEGATIVE, INFINITE):
            weights[1] = -1 if flaw == NEGATIVE else math.inf
        if flaw == WEIGHTS_WRITE:
            state[STEPS] += 1

    @staticmethod
    def scores(state, scores):
        scores[0] = (state[0] - state[1]) * (-1 if state[FLAW] == PAYS_THE_LOSER else 1)
        scores[1] = -scores[0] + (state[FLAW] == OVERPAYS) * 9
        if state[FLAW] == SCORES_WRITE:
            state[STEPS] += 1

    @staticmethod
    def legal(state, mask):
        mask[0] = mask[1] = True

    @staticmethod
    def play(state, action, after):
        flaw = state[FLAW] if state[0] == 2 else SOUND
        after[STEPS] += flaw == COUNTS_FOR_EVER
        if not state[LEFT] or flaw in (ROLLS_FOR_EVER, COUNTS_FOR_EVER):
            after[LEFT] = action
        else:
            after[state[MOVER]] += action == 0 and flaw != TRAPS
            after[LEFT] -= 1
        if not after[LEFT]:
            after[MOVER] = 1 - state[MOVER]

    @staticmethod
    def mid_turn(state):
        return state[LEFT] > 0

    @staticmethod
    def observe(state, cells):
        cells[0], cells[1], cells[2] = state[state[MOVER]], state[1 - state[MOVER]], state[LEFT]

    def action_name(self, state, action):
        return ("step", "stay", "none")[action] if state[LEFT] else ("0-0", "1-0", "1-1")[action]

    def move_name(self, state, actions):
        return "+".join(self.action_name(state, action) for action in actions)


class Throw(sparring.Game):
    """Rock, paper, scissors. The second player is not shown the first pick. A leaky one may not repeat it."""

    name, board, actions = "throw", (1, 1), 3

    def __init__(self, hidden=False, is_leaky=False):
        self.hidden, self.is_leaky = hidden, is_leaky

    def start(self):
        return [0, 0, 0, int(self.is_leaky)]  # The picks made, and then each.

    mover = staticmethod(lambda state: state[0] % 2)

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] < 2 else (sparring.DRAW, 0, 1)[(state[1] - state[2]) % 3]

    @staticmethod
    def legal(state, mask):
        for pick in range(3):
            mask[pick] = not (state[3] and state[0] and pick == state[1])

    @staticmethod
    def play(state, action, after):
        after[1 + state[0]] = action
        after[0] += 1

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]


EVEN, LOADED, LOPSIDED, DEALT_IN_ORDER, SECRET, BONUS = range(6)
TURNS, RULE, EARNED = 3, 4, 5


class Coins(sparring.Game):
    """Alone. Chance drops a coin on one of three squares, and you empty one and keep its coins. Three rounds.

    Chance's actions are 0 to 2, and yours 1 to 3. The variants: the left square is likelier; it pays double;
    the first three drops are of 0 or 1 coin on each square in turn; coins are not shown; and the first drop
    pays a bonus that is not shown, whatever you do.
    """

    name, board, actions, players = "coins", (1, 3), 4, 1
    extra_cells, cell_kinds, score_range = 1, 10, (0, 9)

    def __init__(self, rule=EVEN):
        self.rule = rule

    def start(self):
        return [0, 0, 0, 0 if self.rule == DEALT_IN_ORDER else 3, self.rule, 0]

    mover = staticmethod(lambda state: 0)
    outcome = staticmethod(lambda state: sparring.DRAW if state[TURNS] == 9 else sparring.ONGOING)

    @staticmethod
    def chances(state, weights):
        if state[TURNS] < 3:
            weights[:2] = 1
        elif state[TURNS] % 2:
            weights[0], weights[1], weights[2] = 1 + (state[RULE] == LOADED), 3, 1

    @staticmethod
    def scores(state, scores):
        scores[0] = state[EARNED]

    @staticmethod
    def legal(state, mask):
        mask[1:] = True

    @staticmethod
    def play(state, action, after):
        after[TURNS] += 1
        if state[TURNS] < 3:
            after[state[TURNS]] = action
        elif state[TURNS] == 3 and state[RULE] == BONUS:
            after[EARNED] = action
        elif state[TURNS] % 2:
            after[action] += 1
        else:
            after[EARNED] += state[action - 1] * (2 if state[RULE] == LOPSIDED and action == 1 else 1)
            after[action - 1] = 0

    @staticmethod
    def observe(state, cells):
        for square in range(3):
            cells[square] = state[square] * (state[RULE] != SECRET)
        cells[3] = state[TURNS]
