"""The backgammon board as a `Picture`. The first player's home is at the bottom right."""

from sparring.games.backgammon.board import BAR, OFF, Board
from sparring.games.backgammon.notation import POINT_NAMES
from sparring.rules.picture import Die, Picture, Place, Square

SIDES = ("White", "Black")
BAR_COLUMN, TRAY_COLUMN = 6, 13


def place_of(side: int, point: int) -> Place:
    """Where a side's own point lies. A checker on the bar waits in the half where it will enter."""
    if point in (OFF, BAR):
        row, column = (1, TRAY_COLUMN) if point == OFF else (0, BAR_COLUMN)
    else:
        row, column = (1, 12 - point) if point <= 12 else (0, point - 13)
        column += column >= BAR_COLUMN
    return row ^ side, column


def picture_of(board: Board) -> Picture:
    """The points carry the mover's numbers, as moves do."""
    counts = (board.theirs, board.mine) if board.mover else (board.mine, board.theirs)
    labels = {place_of(board.mover, point): name for point, name in enumerate(POINT_NAMES)}
    stacks = {
        place_of(side, point): (side, count)
        for side in (0, 1)
        for point, count in enumerate(counts[side])
        if count
    }

    def square(place: Place) -> Square:
        owner, count = stacks.get(place, (None, 1))
        label = {BAR_COLUMN: "bar", TRAY_COLUMN: "off"}.get(place[1])
        return Square(owner, label=label or labels[place], dark=bool(label), count=count)

    pips = [sum(point * count for point, count in enumerate(own)) for own in counts]
    return Picture(
        [[square((row, column)) for column in range(TRAY_COLUMN + 1)] for row in (0, 1)],
        "triangles",
        caption=f"Pips: {SIDES[0]} {pips[0]}, {SIDES[1]} {pips[1]}",
        dice=tuple(Die(pips, board.mover) for pips in board.dice),
    )
