"""Faults in how a game runs: who moves, where turns start, and whether and how it ends."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.checker.sample import LONGEST_GAME, Fault, Sample
from sparring.compiled.failures import RuleError
from sparring.compiled.jit import kernel
from sparring.rules.batch import final_scores
from sparring.rules.calls import Rules, is_chance, legal, outcome, play
from sparring.rules.kinds import kind_of
from sparring.rules.naming import after, named_moves
from sparring.rules.results import ONGOING

LONGEST_LOOP = 24
FEWEST_GAMES = 8  # In fewer, a player may just have had no turn.
_ADVICE = "Count moves in the state, and call a draw at some limit."
_ONLY_CHANCE = "From here on only chance moves, for ever. Where a player chooses, leave `weights` all 0."


def misplaced_turns(sample: Sample) -> Iterator[Fault]:
    nodes = sample.nodes
    if not sample.ongoing[0]:
        message = (
            f"The game is over at the start, where outcome gives {nodes.outcomes[0]}. "
            "An unfinished game gives sparring.ONGOING."
        )
        yield Fault("over-at-start", message, [])
    for node in sample.shallowest(
        nodes.mid_turn & ((nodes.movers != nodes.movers[nodes.parents]) | (nodes.depths == 0))
    ):
        yield Fault("mid-turn", "mid_turn is true at the start of a player's turn.", sample.moves(node))


def idle_players(sample: Sample) -> Iterator[Fault]:
    """An opponent who never moves would be trained and scored as if he did."""
    active, idle = int(sample.has_moved.sum()), np.flatnonzero(~sample.has_moved).tolist()
    if idle and active and (sample.games >= FEWEST_GAMES or sample.every_line_to is None):
        who = f"Player {idle[0]} never moves" if len(idle) == 1 else f"Players {str(idle)[1:-1]} never move"
        advice = f"Mend mover, or declare `players = {active}` and number the players from 0."
        if active == 1:
            advice += " A lone player's outcome is 0 for a win, and sparring.DRAW for any other end."
        yield Fault("idle-player", f"{who}, though the game is for {sample.game.players}. {advice}", [])


def outscored_winners(sample: Sample) -> Iterator[str]:
    """Only a note, since a game may mean it."""
    nodes = sample.nodes
    won = sample.by_depth[nodes.outcomes[sample.by_depth] >= 0]
    paid = final_scores(sample.game, nodes.states[won], nodes.outcomes[won])
    for row in np.flatnonzero(paid[np.arange(len(won)), nodes.outcomes[won]] < paid.max(axis=1))[:1]:
        yield (
            f"Player {nodes.outcomes[won[row]]} wins {after(sample.moves(won[row]))}, but scores pays player "
            f"{paid[row].argmax()} more. Agents play for the scores."
        )


def endless(sample: Sample, notes: list[str]) -> Iterator[Fault]:
    game, nodes = sample.game, sample.nodes
    # Where repetition draws, a loop ends every played game, and self-play needs only to end by itself.
    if not game.repetitions_to_draw:
        stalls = []
        for identity in (sample.state_numbers, sample.looking_like(nodes.cells)):
            for node, length in _loops(sample, identity):
                if not (fault := _play_loop_on(sample, node, length)):
                    continue
                if fault.kind != "never-ends" or not _is_refusal_to_roll(sample, node, length):
                    yield fault
                    return
                stalls.append(f"The players could refuse to roll for ever, as {after(fault.moves)}.")
        notes += stalls[:1]
        if kind_of(game).has_chance and (fault := _trap(sample)):
            yield fault
            return
    if line := sample.endless_line:
        message = f"A random game had not ended after {LONGEST_GAME:,} actions. {_ADVICE}"
        if sample.last_choice < len(line) // 2:
            message, line = _ONLY_CHANCE, line[: sample.last_choice]
        yield Fault("never-ends", message, named_moves(game, line))


def _is_refusal_to_roll(sample: Sample, node: int, length: int) -> bool:
    """Whether a loop needs two players who could each roll instead, as where both hold nothing in Pig."""
    nodes, numbers = sample.nodes, sample.state_numbers
    loop = numbers[nodes.line(node)[-length:]]
    can_roll = np.intersect1d(loop, numbers[nodes.parents[nodes.by_chance]])
    return len(set(nodes.movers[can_roll[sample.chooses[can_roll]]].tolist())) > 1


def _trap(sample: Sample) -> Fault | None:
    """The first position from which every way on was looked at, and none leads to an end."""
    nodes, numbers = sample.nodes, sample.state_numbers
    before = numbers[nodes.parents[1:]]
    parents = defaultdict(list)
    for parent, child in zip(before.tolist(), numbers[1:].tolist(), strict=True):
        parents[child].append(parent)
    ways = np.unique(before * sample.game.actions + nodes.actions[1:]) // sample.game.actions
    is_open = np.bincount(ways, minlength=len(numbers))[numbers] < nodes.masks.sum(axis=1)

    def leading_to(goals: Mask) -> Mask:
        found = set(numbers[goals].tolist())
        waiting = list(found)
        while waiting:
            new = set(parents[waiting.pop()]) - found
            found |= new
            waiting += new
        return np.isin(numbers, list(found))

    for node in sample.shallowest(~leading_to(is_open | ~sample.ongoing)):
        message = f"From here on the game cannot end, whatever is rolled or played. {_ADVICE}"
        return Fault(
            "never-ends", message if leading_to(sample.chooses)[node] else _ONLY_CHANCE, sample.moves(node)
        )
    return None


def _loops(sample: Sample, identity: Ints) -> list[tuple[int, int]]:
    """The first few nodes with an ancestor's identity and no luck since, each with the distance between."""
    nodes = sample.nodes
    lengths: Ints = np.zeros(len(identity), np.int64)
    is_lucky = nodes.by_chance & (nodes.masks.sum(axis=1) > 1)
    ancestors, is_sure = nodes.parents, sample.ongoing.copy()
    for length in range(1, LONGEST_LOOP + 1):
        is_sure &= ~is_lucky[ancestors] & (nodes.depths >= length)
        lengths[(lengths == 0) & (identity == identity[ancestors]) & is_sure] = length
        ancestors = nodes.parents[ancestors]
    return [(node, int(lengths[node])) for node in sample.shallowest(lengths > 0, 3)]


def _play_loop_on(sample: Sample, node: int, length: int) -> Fault | None:
    """A counter that the observation hides may end the loop."""
    game, nodes = sample.game, sample.nodes
    line = nodes.actions_to(node)
    actions, played = np.resize(line[-length:], LONGEST_GAME), np.zeros(1, np.int64)
    pair, mask = nodes.states[[node, node]], nodes.masks[node].copy()
    repeats = np.array_equal(pair[0], nodes.states[nodes.line(node)[-length - 1]])
    try:
        if not (repeats or _goes_on(game.rules, pair, actions, mask, played)):
            return None
    except RuleError as error:
        return Fault(error.kind, str(error), named_moves(game, line + actions[: played[0]].tolist()))
    message = f"The game never ends if its last actions, a loop of {length}, repeat. {_ADVICE}"
    if np.array_equal(nodes.states[node], nodes.states[nodes.parents[node]]):
        message = "The last move changes nothing, so the game never ends. Write into `after`."
    if nodes.by_chance[nodes.line(node)[-length:]].all():
        message = _ONLY_CHANCE
    return Fault("never-ends", message, sample.moves(node))


@kernel
def _goes_on(rules: Rules, pair: States, actions: Ints, mask: Mask, played: Ints) -> bool:
    for index, action in enumerate(actions):
        state, following = pair[index % 2], pair[1 - index % 2]
        count = legal(rules, state, mask)
        if not mask[action] or (count > 1 and is_chance(rules, state)):
            return False
        played[0] += 1
        play(rules, state, action, following)
        if outcome(rules, following) != ONGOING:
            return False
    return True
