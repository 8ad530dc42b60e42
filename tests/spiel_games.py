"""The examples that OpenSpiel has too, for the tests of their rules and for benchmarks/open_spiel.py.

Each function takes one position, as our state and as OpenSpiel's, and gives for each of our legal actions the
actions that play it there.
"""

from sparring.rules import batch


def same_numbers(game, state, other):
    return {action: [action] for action in other.legal_actions()}


def breakthrough_moves(game, state, other):
    """OpenSpiel's first player starts at the top, so its names are ours with the rows turned over."""
    theirs = {other.action_to_string(action).rstrip("*"): action for action in other.legal_actions()}
    ours = batch.view(game, state[None]).masks[0].nonzero()[0].tolist()
    turned_over = str.maketrans("12345678", "87654321")
    moves = {action: [theirs.pop(game.action_name(state, action).translate(turned_over))] for action in ours}
    assert not theirs
    return moves


def ultimate_moves(game, state, other):
    """OpenSpiel makes the choice of a small board an action of its own."""
    first = other.action_to_string(other.legal_actions()[0])
    moves = {}
    for choice in [[board] for board in other.legal_actions()] if "Choose" in first else [[]]:
        chosen = other.child(*choice) if choice else other
        board = choice[0] if choice else int(first.split()[2].rstrip(":"))
        for place in chosen.legal_actions():
            moves[9 * (board // 3 * 3 + place // 3) + board % 3 * 3 + place % 3] = [*choice, place]
    return moves


def kalah_moves(game, state, other):
    """OpenSpiel numbers the holes of both players from the second one's store."""
    return {hole % 7 - 1: [hole] for hole in other.legal_actions()}


SPIEL_GAMES = {
    "gomoku": ("gomoku", same_numbers),
    "hex": ("hex", same_numbers),
    "breakthrough": ("breakthrough", breakthrough_moves),
    "ultimate": ("ultimate_tic_tac_toe", ultimate_moves),
    "morris": ("nine_mens_morris", same_numbers),
    "go": ("go(board_size=9,komi=7.5,max_game_length=162)", same_numbers),
    "kalah": ("mancala", kalah_moves),
    "tictactoe": ("tic_tac_toe", same_numbers),
}
