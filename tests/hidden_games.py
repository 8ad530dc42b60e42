"""Small hidden games that are unlike poker."""

import sparring


class Throw(sparring.Game):
    """Rock, paper, scissors, where a win with rock pays 2. Its equilibrium is 1/4, 1/2, 1/4."""

    name = "throw"
    board = (1, 1)
    actions = 3
    score_range = (-2, 2)
    hidden = True

    def start(self):
        return [0, 0, 0]

    @staticmethod
    def mover(state):
        return state[0] % 2

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] < 2 else (sparring.DRAW, 0, 1)[(state[1] - state[2]) % 3]

    def scores(self, state, scores):
        winner = self.outcome(state)
        if winner != sparring.DRAW:
            stake = 2 if state[1 + winner] == 0 else 1
            scores[winner], scores[1 - winner] = stake, -stake

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        after[1 + state[0]], after[0] = action, state[0] + 1

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]


class Recall(sparring.Game):
    """The first of three players is shown a coin, which is heads 3 times in 4, and may pay 1 to wait a turn.
    It then names the coin, which it is no longer shown, for 4. The third player gets 1 if it was wrong."""

    name = "recall"
    players = 3
    board = (1, 1)
    actions = 2
    score_range = (-1, 4)
    hidden = True

    def start(self):
        return [0, 0, 0, 0]  # The stage, the coin, whether it waited, and its answer.

    @staticmethod
    def mover(state):
        return 0

    @staticmethod
    def chances(state, weights):
        if state[0] == 0:
            weights[0], weights[1] = 3, 1

    @staticmethod
    def outcome(state):
        return sparring.ONGOING if state[0] < 3 else sparring.DRAW

    @staticmethod
    def scores(state, scores):
        scores[0], scores[2] = 4 * (state[1] == state[3]) - state[2], state[1] != state[3]

    @staticmethod
    def legal(state, mask):
        mask[:] = True

    @staticmethod
    def play(state, action, after):
        after[1 + state[0]], after[0] = action, state[0] + 1

    @staticmethod
    def observe(state, cells):
        cells[0] = 1 + state[1] if state[0] == 1 else 0
