"""Leduc poker, with two jacks, two queens and two kings. Each player pays 1 and gets a card. They bet in
steps of 2, a shared card is turned up, and they bet in steps of 4. A pair wins, or else the higher card."""

import sparring

FOLD, CALL, RAISE, JACK = 0, 1, 2, 3  # The actions. The queen and the king follow JACK.
# The state: three cards, where 0 is "not yet", what each player has paid, four moves for each of the two
# rounds, and then the round in hand, and its counts of moves and raises.
SHARED, PAID, HISTORY, ROUND, MOVES, RAISES, FOLDED = 2, 3, 5, 13, 14, 15, 16


class Leduc(sparring.Game):
    name = "leduc"
    board = (2, 5)  # A row for each round: its card, and then its moves.
    actions = 6
    cell_kinds = 4
    score_range = (-13, 13)
    hidden = True

    def start(self):
        return [0, 0, 0, 1, 1] + [0] * 12

    @staticmethod
    def mover(state):
        return 1 if state[0] and not state[1] else state[MOVES] % 2

    @staticmethod
    def chances(state, weights):
        if not state[1] or (state[ROUND] and not state[SHARED]):
            for card in range(1, 4):
                weights[JACK + card - 1] = 2 - (state[0] == card) - (state[1] == card)

    @staticmethod
    def legal(state, mask):
        mask[FOLD], mask[CALL], mask[RAISE] = state[RAISES] > 0, True, state[RAISES] < 2

    @staticmethod
    def play(state, action, after):
        if action >= JACK:
            after[SHARED if state[1] else 1 if state[0] else 0] = action - JACK + 1
            return
        me = state[MOVES] % 2
        after[HISTORY + 4 * state[ROUND] + state[MOVES]] = 1 + action
        after[MOVES] += 1
        if action == FOLD:
            after[FOLDED] = 1
        elif action == RAISE:
            after[PAID + me] = state[PAID + 1 - me] + (4 if state[ROUND] else 2)
            after[RAISES] += 1
        elif state[MOVES]:  # A call ends the round, unless it is the round's first move.
            after[PAID + me] = state[PAID + 1 - me]
            after[ROUND], after[MOVES], after[RAISES] = state[ROUND] + 1, 0, 0

    @staticmethod
    def outcome(state):
        if state[FOLDED]:
            return state[MOVES] % 2
        if state[ROUND] < 2:
            return sparring.ONGOING
        if state[0] == state[1]:
            return sparring.DRAW
        return 0 if state[0] == state[SHARED] or (state[0] > state[1] != state[SHARED]) else 1

    def scores(self, state, scores):
        winner = self.outcome(state)
        if winner != sparring.DRAW:
            scores[winner], scores[1 - winner] = state[PAID + 1 - winner], -state[PAID + 1 - winner]

    def observe(self, state, cells):
        cells[0], cells[5] = state[self.mover(state)], state[SHARED]
        cells[1:5], cells[6:] = state[HISTORY : HISTORY + 4], state[HISTORY + 4 : ROUND]

    def action_name(self, state, action):
        return ("fold", "call", "raise", "J", "Q", "K")[action]

    def is_public(self, state, action):
        return state[1] > 0  # All but the first two cards.

    def draw_view(self, cells, viewer):
        rows = []
        for label, (card, *moves) in ((self.sides[viewer], cells[:5]), ("shared", cells[5:])):
            bets = (sparring.Square(text=("", "fold", "call", "raise")[move]) for move in moves)
            rows.append([sparring.Square(text=" JQK"[card].strip(), label=label), *bets])
        return sparring.Picture(rows)
