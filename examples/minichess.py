"""Gardner's minichess, on a 5x5 board. A move is two squares, such as b1c3.

There is no castling and no double step, and a pawn always promotes to a queen. Stalemate draws, as do a third
repetition and 50 moves each with no capture or pawn move. The cells show the board from White's side, and one
more says who moves. An action is 25 * source + target.
"""

import sparring

SIZE, SQUARES = 5, 25
EMPTY, PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING = range(7)  # Black's pieces are negative.
MOVER, QUIET_MOVES, KINGS = 25, 26, 27  # KINGS + player is the square of that player's king.
LINES = ((1, 0), (0, 1), (-1, 0), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1))
LEAPS = ((1, 2), (2, 1), (-1, 2), (-2, 1), (1, -2), (2, -1), (-1, -2), (-2, -1))


def moved(square, down, right):
    """The square that far away, or -1 off the board."""
    row, column = square // SIZE + down, square % SIZE + right
    return row * SIZE + column if 0 <= row < SIZE and 0 <= column < SIZE else -1


def slides(piece, down, right):
    return piece in (QUEEN, BISHOP if down and right else ROOK)


def reach(state, source):
    """A bit for each square that the mover's piece at `source` could go to, if checks did not matter."""
    sign, targets = 1 - 2 * state[MOVER], 0
    piece = state[source] * sign
    if piece == PAWN:
        for right in (-1, 0, 1):
            target = moved(source, -sign, right)
            if target >= 0 and (state[target] * sign < 0 if right else state[target] == EMPTY):
                targets |= 1 << target
    elif piece > PAWN:
        for down, right in LEAPS if piece == KNIGHT else LINES:
            if piece in (KNIGHT, KING) or slides(piece, down, right):
                target = moved(source, down, right)
                while target >= 0 and state[target] * sign <= 0:
                    targets |= 1 << target
                    if state[target] != EMPTY or piece in (KNIGHT, KING):
                        break
                    target = moved(target, down, right)
    return targets


def in_check(state, source, target):
    """Whether the mover's king would be attacked after a move; with -1 for both squares, as it stands."""
    sign, king = 1 - 2 * state[MOVER], state[KINGS + state[MOVER]]
    if king == source:
        king = target
    for down, right in LEAPS:
        square = moved(king, down, right)
        if square >= 0 and square != target and state[square] == -sign * KNIGHT:
            return True
    for down, right in LINES:
        square = beside = moved(king, down, right)
        while square >= 0 and square != target and (square == source or state[square] == EMPTY):
            square = moved(square, down, right)
        if square >= 0 and square != target:
            enemy = -sign * state[square]
            if slides(enemy, down, right):
                return True
            if square == beside and (enemy == KING or (enemy == PAWN and down == -sign and right != 0)):
                return True
    return False


class Minichess(sparring.Game):
    name = "minichess"
    board = (SIZE, SIZE)
    actions = SQUARES * SQUARES
    cell_kinds = 13  # Empty, White's six kinds of piece, then Black's.
    extra_cells = 1
    sides = ("White", "Black")
    board_style = "chequered"
    cell_names = ("", *("pawn", "knight", "bishop", "rook", "queen", "king") * 2)
    repetitions_to_draw = 3

    def start(self):
        back, pawns = [ROOK, KNIGHT, BISHOP, QUEEN, KING], [PAWN] * SIZE
        return [-piece for piece in back + pawns] + [EMPTY] * SIZE + pawns + back + [0, 0, 24, 4]

    @staticmethod
    def mover(state):
        return state[MOVER]

    @staticmethod
    def outcome(state):
        for source in range(SQUARES):
            targets = reach(state, source)
            for target in range(SQUARES if targets else 0):
                if targets >> target & 1 and not in_check(state, source, target):
                    return sparring.DRAW if state[QUIET_MOVES] == 100 else sparring.ONGOING
        return 1 - state[MOVER] if in_check(state, -1, -1) else sparring.DRAW

    @staticmethod
    def legal(state, mask):
        for source in range(SQUARES):
            targets = reach(state, source)
            for target in range(SQUARES if targets else 0):
                if targets >> target & 1:
                    mask[SQUARES * source + target] = not in_check(state, source, target)

    @staticmethod
    def play(state, action, after):
        source, target = divmod(action, SQUARES)
        piece = abs(state[source])
        after[source], after[target] = EMPTY, state[source]
        if piece == PAWN and target // SIZE in (0, SIZE - 1):
            after[target] *= QUEEN
        if piece == KING:
            after[KINGS + state[MOVER]] = target
        after[QUIET_MOVES] = 0 if piece == PAWN or state[target] != EMPTY else state[QUIET_MOVES] + 1
        after[MOVER] = 1 - state[MOVER]

    @staticmethod
    def observe(state, cells):
        for square in range(SQUARES):
            cells[square] = state[square] if state[square] >= 0 else KING - state[square]
        cells[SQUARES] = state[MOVER]

    def repetition_key(self, state):
        return state[:QUIET_MOVES].tobytes()

    def action_name(self, state, action):
        return "".join("abcde"[end % SIZE] + str(SIZE - end // SIZE) for end in divmod(action, SQUARES))
