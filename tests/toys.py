"""Tiny games whose values are known by hand."""

import sparring


class Encore(sparring.Game):
    """Take 1 or 2 from a pile of 7; whoever takes the last wins. Taking 2 earns another move.

    By hand, for the mover: 1 and 2 win at once; 3 wins only by taking 2 (then 1); 4 wins only by taking 2
    (then 2); and so on: taking 2 always wins, while taking 1 from a pile above 1 loses.
    A learner or search that flips the sign on every step gets this backwards.
    """

    name = "encore"
    board = (1, 1)
    actions = 2
    cell_kinds = 8

    def start(self):
        return [7, 0, sparring.ONGOING]  # pile, mover, outcome

    @staticmethod
    def mover(state):
        return state[1]

    @staticmethod
    def outcome(state):
        return state[2]

    @staticmethod
    def legal(state, mask):
        mask[0] = True
        mask[1] = state[0] >= 2

    @staticmethod
    def play(state, action, after):
        after[0] -= action + 1
        if after[0] == 0:
            after[2] = state[1]
        elif action == 0:
            after[1] = 1 - state[1]

    @staticmethod
    def observe(state, cells):
        cells[0] = state[0]


ENCORE = Encore()


def variant(base, **members):
    """An instance of a subclass of `base` with other rules, methods or declarations."""
    rules = {"mover", "outcome", "legal", "play", "observe", "mid_turn", "heuristic", "chances", "scores"}
    members = {name: staticmethod(value) if name in rules else value for name, value in members.items()}
    return type("Variant", (base,), members)()
