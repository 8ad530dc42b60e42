"""The agent that a run starts from: what it suggests for the run, and what of it carries over."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from sparring.agents.agent import Agent, Head
from sparring.agents.file import Description, StoredHead, agent_file, read_agent
from sparring.agents.snapshots import SNAPSHOTS
from sparring.arrays import Ints
from sparring.errors import UserError
from sparring.files import PathName, user_path
from sparring.games import BUILT_IN
from sparring.methods import METHODS
from sparring.methods.settings import Settings
from sparring.nets import build_network, stored_network
from sparring.nets.pattern_transfer import Board
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays
from sparring.nets.transfer import NEW, OUTPUT_LAYER, carry, cell_map, centred, overlap
from sparring.players.pretrained import PRETRAINED, pretrained_file
from sparring.rules.contract import Game
from sparring.rules.fingerprint import what_changed
from sparring.rules.layout import Layout
from sparring.training.patterns import gets_chosen_patterns
from sparring.training.run import AGENT, CONFIG, Run
from sparring.training.shapes import families_for, layout_with

ASSUMED_STEPS = 10**7  # For a lone file that does not say how long it was trained.
OUTPUTS_IN_WORDS = {
    "value": "a value for each position",
    "policy": "a probability for each move",
    "pieces": "a probability for each piece and direction",
}


@dataclass(frozen=True)
class Earlier:
    name: str
    method: str
    description: Description
    weights: Arrays

    @classmethod
    def named(cls, name: PathName, game: Game) -> "Earlier":
        """A path, or else `pretrained` for the agent that ships for `game`."""
        if str(name) == PRETRAINED and not agent_file(Path(name)).is_file():
            return replace(cls.read(pretrained_file(game)), name=PRETRAINED)
        return cls.read(user_path(name))

    @classmethod
    def read(cls, path: Path) -> "Earlier":
        """From a run folder, an agent file or a snapshot. Its run may tell what the file does not."""
        (description, weights), file = read_agent(path), agent_file(path).resolve()
        try:
            if not description.shape.is_own:
                stored_network(description.shape, weights, None, None, path)
        except ValueError as error:
            raise UserError(f"{path} is damaged: {error}.") from error
        is_snapshot = file.parent.name == SNAPSHOTS and file.stem.isdecimal()
        run = Run(file.parents[is_snapshot])
        name, method, steps = file.name, "", description.steps
        if (is_snapshot or file.name == AGENT) and (run.folder / CONFIG).is_file():
            name, method = f"{run.name}{' (a snapshot)' * is_snapshot}", str(run.config().get("method"))
            if steps is None:
                steps = int(
                    file.stem if is_snapshot else max([0, *(line["steps"] for line in run.metrics())])
                )
        method = method if method in METHODS else _method_with(description.head)
        return cls(name, method, description.model_copy(update={"steps": steps}), weights)

    @property
    def defaults(self) -> dict[str, Any]:
        """Settings that the new run takes, unless it is given others."""
        return {
            "method": self.method,
            "net": self.description.shape.net,
            "layers": self.description.shape.layers,
        }

    def check(self, game: Game, settings: Settings, new_head: Head) -> None:
        """Refuse a run that nothing could be carried into."""
        old, head = self.description, StoredHead.of(new_head)
        families = {name.partition(":")[0] for name in (old.game, game.name)}
        has_other_pieces = old.shape.layout.kinds[0] != game.layout.kinds[0]
        if len(families) > 1 and (families <= BUILT_IN.keys() or has_other_pieces):
            raise self._refusal(f"it plays {old.game}, which is too unlike {game.name}.")
        if old.shape.net != settings.net and not (old.shape.is_own and settings.own.net):
            advice = "Give its class as --net." if old.shape.is_own else "Leave out --net."
            raise self._refusal(f"its network is {old.shape.net}, not {settings.net}. {advice}")
        if head.kind != old.head.kind and not (_value_outputs(head, 1) and _value_outputs(old.head, 1)):
            raise self._refusal(
                f"its outputs are {OUTPUTS_IN_WORDS[old.head.kind]}, and {settings.method} needs "
                f"{OUTPUTS_IN_WORDS[head.kind]}. Leave out --method, and the run uses {self.method}."
            )

    def layout(self, game: Game, settings: Settings, head: Head) -> Layout | None:
        """Patterns that suit the old tables. None leaves the choice to the run."""
        old = self.description.shape.layout
        if settings.net != "pattern" or (game.patterns() and game.name.partition(":")[0] not in BUILT_IN):
            return None
        own = head.layout(game)
        if _fits(old, own):
            return old
        if not gets_chosen_patterns(game, settings):
            return None
        old_board, board, alike = Board(old), Board(own), []
        known = {old_board.placed(pattern)[0] for pattern in old.patterns}
        for family in families_for(game).values():
            figures = {board.placed(pattern)[0] for table in family.values() for pattern in table}
            alike += [family] * (2 * len(figures & known) >= len(figures))
        shares_rows = old.by_mover and (old.observed,) in old.patterns
        return layout_with(game, alike, movers_apart=not shares_rows) if alike else None

    def carry_into(self, learner: Agent) -> tuple[int, list[str]]:
        """Gives the steps of training that still count, and sentences that say what was done."""
        old, head = self.description, StoredHead.of(learner.head)
        moves = self._move_map(learner, head)
        value = _value_map(old, head, learner.network.shape.outputs)
        outputs = np.array([*moves, *value], np.int64)
        shares = carry(old.shape, self.weights, learner.network, outputs)
        if not next(iter(shares.values())):
            raise self._refusal(f"no weight of its network that reads the board fits {learner.game.name}.")
        if shares.get(OUTPUT_LAYER):
            del shares[OUTPUT_LAYER]
            shares |= {"the outputs for moves": float(np.mean(moves != NEW))} if len(moves) else {}
            shares |= {"the value output": float(value[0] != NEW)} if value else {}

        change = self._change_to(learner.game)
        age = "" if old.steps is None else f", which had trained for {old.steps:,} steps"
        said = " ".join(
            filter(None, [f"It started from the agent {self.name}{age}.", change, _in_words(shares)])
        )
        before = [each if each.startswith("Earlier: ") else f"Earlier: {each}" for each in old.head_start]
        goes_on = min(shares.values()) == 1 and not change and head.kind == old.head.kind
        return (ASSUMED_STEPS if old.steps is None else old.steps) * goes_on, [said, *before]

    def teacher(self, learner: Agent) -> Agent | None:
        """The agent itself, if it has no policy for a learner that needs one. It can show it games."""
        old, game = self.description, learner.game
        if old.head.kind != "value" or learner.head.looks_ahead:
            return None
        layout = old.shape.layout if _fits(old.shape.layout, game.layout) else learner.network.shape.layout
        head = old.head.model_copy(update={"symmetric": False}).head(game)
        outputs = head.outputs(game)
        shape = Shape(net=learner.network.shape.net, layout=layout, layers=old.shape.layers, outputs=outputs)
        network = build_network(shape, own_class=learner.network.own_class)
        teacher = Agent(game, network, head)
        carry(old.shape, self.weights, network, overlap(old.shape.outputs, outputs))
        return teacher

    def _move_map(self, learner: Agent, head: StoredHead) -> Ints:
        """The old output for each new one that stands for a move, where their counts tell which that is."""
        old, new = self.description.shape, learner.network.shape
        then = old.outputs - _value_outputs(self.description.head, old.outputs)
        now = new.outputs - _value_outputs(head, new.outputs)
        if head.kind != self.description.head.kind or not now:
            return np.full(now, NEW)
        if then == now and np.array_equal(old.layout.grid, new.layout.grid):
            return np.arange(now)
        old_squares, squares = old.layout.squares, new.layout.squares
        if then // old_squares == now // squares == 1:  # A move for each square, and then such as a pass.
            others = overlap(then - old_squares, now - squares)
            others[others != NEW] += old_squares
            return np.append(cell_map(old.layout, new.layout)[:squares], others)
        if (then, now) == (len(old.layout.grid[0]), len(new.layout.grid[0])):  # A move for each column.
            return centred(then, now)
        return np.arange(now) if then == now else np.full(now, NEW)

    def _change_to(self, game: Game) -> str | None:
        old = self.description
        then, now = ("{} by {}".format(*np.shape(layout.grid)) for layout in (old.shape.layout, game.layout))
        if then != now:
            return f"It played {old.game} on a board of {then} squares, and this one is {now}."
        if old.game != game.name:
            return f"It played {old.game}."
        change = old.rules and what_changed(old.rules, game)
        return f"The game was edited since: {change}." if change else None

    def _refusal(self, cause: str) -> UserError:
        return UserError(f"Cannot start from {self.name}: {cause}")


def _value_outputs(head: StoredHead, outputs: int) -> int:
    """How many of a network's outputs, from the last, are values. The first of those is the mover's."""
    return outputs if head.kind == "value" else int(head.critic)


def _value_map(old: Description, head: StoredHead, outputs: int) -> list[int]:
    """The old output for each new one that is a value."""
    then = _value_outputs(old.head, old.shape.outputs)
    places = range(_value_outputs(head, outputs))
    return [old.shape.outputs - then + place if place < then else NEW for place in places]


def _method_with(head: StoredHead) -> str:
    if head.kind == "value":
        return "lookahead"
    return "gumbel" if head.symmetric else "a2c" if head.critic else "labels"


def _fits(old: Layout, own: Layout) -> bool:
    """Whether a network's layout has the cells of a game's `own`."""
    return old.kinds[: old.observed] == own.kinds and np.array_equal(old.grid, own.grid)


def _in_words(shares: dict[str, float]) -> str:
    if min(shares.values()) == 1:
        return "The whole network was carried over."
    carried = [
        part if share == 1 else f"{min(max(share, 0.01), 0.99):.0%} of {part}"
        for part, share in shares.items()
        if share
    ]
    fresh = [f"the rest of {part}" if share else part for part, share in shares.items() if share < 1]
    return f"Carried over: {', '.join(carried)}. Started fresh: {', '.join(fresh)}."
