"""Games that say nothing of their looks, and hide or share out things in ways that the examples do not."""

import sparring


class Hunt(sparring.Game):
    """Chance hides a coin under one of nine squares, and the second of three players shuffles about as many
    times as it likes. The first digs twice a turn, and after a near miss must dig in the same row."""

    name = "hunt"
    players = 3
    board = (3, 3)
    actions = 9
    extra_cells = 1
    cell_kinds = (2,) * 9 + (10,)
    hidden = True

    def start(self):
        return [0] * 9 + [-1, 0, 1, -1]  # What is dug; the coin, the digs, the mover, and the row to dig in.

    @staticmethod
    def mover(state):
        return state[11]

    @staticmethod
    def chances(state, weights):
        if state[9] < 0:
            weights[:] = 1

    @staticmethod
    def outcome(state):
        return 0 if state[9] >= 0 and state[state[9]] else 2 if state[10] == 4 else sparring.ONGOING

    @staticmethod
    def mid_turn(state):
        return state[10] % 2 == 1

    @staticmethod
    def legal(state, mask):
        for square in range(9):
            mask[square] = state[11] == 1 or (state[square] == 0 and state[12] in (-1, square // 3))

    @staticmethod
    def play(state, action, after):
        if state[9] < 0:
            after[9] = action
        elif state[11] == 1:
            after[11] = action % 2
        else:
            after[action], after[10], after[11] = 1, state[10] + 1, state[10] % 2
            after[12] = action // 3 if state[10] % 2 == 0 and action // 3 == state[9] // 3 else -1

    @staticmethod
    def observe(state, cells):
        cells[:9], cells[9] = state[:9], state[10]

    def move_name(self, state, actions):
        return "+".join(str(action + 1) for action in actions)

    def draw(self, state):
        return sparring.Picture([[sparring.Square(text=f"coin {state[9]}")]])


class Race(sparring.Game):
    """Six players step 1, or toss a coin for 0 or 3, until one is at 7. Each scores how far it got."""

    name = "race"
    players = 6
    board = (1, 6)
    actions = 4
    cell_kinds = 10
    score_range = (0, 9)

    def start(self):
        return [0] * 8  # Where each is, the turns so far, and whether the coin is in the air.

    @staticmethod
    def mover(state):
        return state[6] % 6

    @staticmethod
    def chances(state, weights):
        if state[7]:
            weights[2], weights[3] = 2, 1

    @staticmethod
    def outcome(state):
        return state[:6].argmax() if state[:6].max() >= 7 else sparring.ONGOING

    @staticmethod
    def scores(state, scores):
        scores[:] = state[:6]

    @staticmethod
    def legal(state, mask):
        mask[0] = mask[1] = True

    @staticmethod
    def play(state, action, after):
        after[7] = action == 1
        if action != 1:
            after[state[6] % 6] += (1, 0, 0, 3)[action]
            after[6] += 1

    @staticmethod
    def observe(state, cells):
        for place in range(6):
            cells[place] = state[(state[6] + place) % 6]

    def action_name(self, state, action):
        return ("step", "toss", "tails", "heads")[action]
