"""Kuhn poker. Each player pays 1 and gets one of three cards, and may bet 1 more. The higher card wins."""

import sparring

PASS, BET, JACK = 0, 1, 2  # The actions. The queen and the king follow JACK.
FIRST_MOVE, MOVES = 2, 5  # The state: two cards, three moves, and how many moves were made. 0 is "not yet".


class Kuhn(sparring.Game):
    name = "kuhn"
    board = (1, 4)
    actions = 5
    cell_kinds = (4, 3, 3, 3)
    score_range = (-2, 2)
    hidden = True

    def start(self):
        return [0, 0, 0, 0, 0, 0]

    @staticmethod
    def mover(state):
        return 1 if state[0] and not state[1] else state[MOVES] % 2

    @staticmethod
    def chances(state, weights):
        if not state[1]:
            for card in range(1, 4):
                weights[JACK + card - 1] = card != state[0]

    @staticmethod
    def legal(state, mask):
        mask[PASS] = mask[BET] = True

    @staticmethod
    def play(state, action, after):
        if action >= JACK:
            after[1 if state[0] else 0] = action - JACK + 1
        else:
            after[FIRST_MOVE + state[MOVES]] = 1 + action
            after[MOVES] += 1

    @staticmethod
    def outcome(state):
        moves = state[MOVES]
        if moves < 2:
            return sparring.ONGOING
        before, last = state[FIRST_MOVE + moves - 2] - 1, state[FIRST_MOVE + moves - 1] - 1
        if before == last:
            return 0 if state[0] > state[1] else 1
        return moves % 2 if last == PASS else sparring.ONGOING

    def scores(self, state, scores):
        winner, stake = self.outcome(state), 2 if state[FIRST_MOVE + state[MOVES] - 1] - 1 == BET else 1
        scores[winner], scores[1 - winner] = stake, -stake

    def observe(self, state, cells):
        cells[0] = state[self.mover(state)]
        cells[1:] = state[FIRST_MOVE:MOVES]

    def action_name(self, state, action):
        return ("pass", "bet", "J", "Q", "K")[action]

    def is_public(self, state, action):
        return action < JACK

    def draw_view(self, cells, viewer):
        card = sparring.Square(text=" JQK"[cells[0]].strip(), label=self.sides[viewer])
        return sparring.Picture([[card, *(sparring.Square(text=("", "pass", "bet")[n]) for n in cells[1:])]])
