"""The agent file. It describes its own network, so it outlives changes to a game's default patterns."""

import json
from copy import deepcopy
from pathlib import Path
from typing import Literal

import numpy as np
from pydantic import BaseModel, Field, ValidationError
from safetensors import SafetensorError, safe_open

from sparring.agents.agent import Agent, Head
from sparring.agents.policy_head import PieceHead, PolicyHead
from sparring.agents.turn_head import TurnHead
from sparring.agents.value_head import ValueHead
from sparring.arrays import Ints
from sparring.errors import UserError, in_plain_words
from sparring.files import write_atomically
from sparring.games import BUILT_IN, named_game
from sparring.nets import NetLike, stored_network
from sparring.nets.compact import compacted, expanded, fitted
from sparring.nets.shape import Shape
from sparring.nets.storage import Arrays, pack, unpack
from sparring.rules.contract import Game
from sparring.rules.fingerprint import Fingerprint, fingerprint, what_changed
from sparring.rules.kinds import kind_of
from sparring.rules.layout import Symmetry
from sparring.rules.symmetries import symmetry_tables

LARGEST_FILE = 2**31
COMPACT_BYTES = 3_000_000


class StoredHead(BaseModel, frozen=True):
    kind: Literal["value", "policy", "pieces"]
    critic: bool = False
    alpha: float = Field(default=1.0, gt=0)
    discount: float = Field(default=1.0, gt=0, le=1)
    symmetric: bool = False
    skips_forced: bool = True
    whole_turns: bool = False

    @classmethod
    def of(cls, head: Head) -> "StoredHead":
        if isinstance(head, ValueHead):
            return cls(kind="value", whole_turns=isinstance(head, TurnHead), **head._asdict())
        kind: Literal["policy", "pieces"] = "pieces" if isinstance(head, PieceHead) else "policy"
        return cls(kind=kind, critic=head.has_values, symmetric=head.symmetric)

    def head(self, game: Game) -> Head:
        if self.kind == "value":
            kind = TurnHead if self.whole_turns else ValueHead
            return kind(self.alpha, self.discount, self.symmetric, self.skips_forced)
        if self.kind == "pieces" and game.piece_view:
            return PieceHead(game.piece_view)
        return PolicyHead(self.critic, self.symmetric)


class Description(BaseModel, frozen=True):
    game: str
    shape: Shape
    head: StoredHead = Field(alias="reading")
    rules: Fingerprint | None = None
    """Of a user's game, which may be edited. Format 1 has none."""
    symmetries: list[tuple[list[int], list[int]]] | None = None
    """Those that it was trained on, the identity first. Without them, those that the game declares."""
    probe: list[float] | None = None
    """Of a user's network, which may be edited: some of its outputs."""
    steps: int | None = Field(default=None, ge=0, lt=2**64)
    head_start: tuple[str, ...] = ()

    @classmethod
    def of(cls, agent: Agent) -> "Description":
        game, network = agent.game, agent.network
        stored = cls(
            game=game.name, shape=network.shape, reading=StoredHead.of(agent.head), probe=network.probe()
        )
        stored = stored.model_copy(update={"steps": agent.steps, "head_start": agent.head_start})
        if game.name.partition(":")[0] in BUILT_IN:
            return stored
        symmetries = list(zip(*(orders.tolist() for orders in agent.orders), strict=True))
        return stored.model_copy(update={"rules": fingerprint(game), "symmetries": symmetries})

    def as_json(self) -> dict[str, object]:
        return self.model_dump(mode="json", by_alias=True)

    def game_for(self, source: object, given: Game | None) -> Game:
        """The agent's game. A user's own has to be given: a file never names one to import."""
        if given is None:
            try:
                given = named_game(self.game)
            except UserError:
                advice = "Name the game's file with --game."
                raise UserError(f"{source} plays {self.game!r}, which is not built in. {advice}") from None
        if given.name != self.game:
            raise UserError(f"{source} plays {self.game}, not {given.name}.")
        if change := (self.rules and what_changed(self.rules, given)) or self._misfit(given):
            advice = "Undo that change, or train a new agent."
            raise UserError(
                f"{source} was trained before the game {self.game} was edited: {change}. {advice}"
            )
        return given

    def orders(self, game: Game) -> tuple[Ints, Ints]:
        """As `Game.symmetry_tables`, with no search. Raises ValueError if kernels could not trust them."""
        others = [Symmetry(*pair) for pair in self.symmetries[1:]] if self.symmetries else game.symmetries()
        tables = symmetry_tables(game, others)
        kinds = np.array(game.layout.kinds)
        if any((np.sort(table) != table[0]).any() for table in tables) or (kinds[tables[0]] != kinds).any():
            raise ValueError("its symmetries do not fit the game")
        return tables

    def _misfit(self, game: Game) -> str | None:
        head, stored = self.head.head(game), self.shape.layout
        layout = head.layout(game)
        if stored.by_chance != kind_of(game).has_chance:
            return "chances was added or removed"
        added = (game.players,) * stored.by_mover + (2,) * stored.by_chance
        if stored.kinds != layout.kinds + added or not np.array_equal(stored.grid, layout.grid):
            return "it has other cells"
        return "it has other actions" if self.shape.outputs != head.outputs(game) else None


def all_finite(weights: Arrays) -> bool:
    return all(np.isfinite(array).all() for array in weights.values())


def save_agent(agent: Agent, path: Path) -> None:
    write_atomically(path, pack("agent", Description.of(agent).as_json(), agent.network.stored_weights()))


def compact_agent(agent: Agent, most_bytes: int = COMPACT_BYTES, signature: str = "") -> bytes:
    """An agent file whose weights are rounded as far as it takes to fit. It loads as any other does."""
    header, network = {"written_by": signature} | Description.of(agent).as_json(), agent.network

    def write(room: int) -> bytes:
        weights = compacted(network.shape, network.stored_weights(), room)
        if network.own_class:  # It is known again by its outputs, which have moved a little.
            rounded = deepcopy(network)
            rounded.load(weights)
            header["probe"] = rounded.probe()
        return pack("agent", header, weights)

    return fitted(write, most_bytes)


def agent_file(path: Path) -> Path:
    return path / "agent.safetensors" if path.is_dir() else path


def game_of_agent(path: Path) -> str | None:
    """From the file's header alone; None if it is no agent."""
    try:
        with safe_open(path, "numpy") as file:
            return str(json.loads(file.metadata()["sparring"])["header"]["game"])
    except (OSError, SafetensorError, ValueError, KeyError, TypeError, RecursionError):
        return None


def read_agent(path: Path) -> tuple[Description, Arrays]:
    """What an agent file or a run folder stores, which takes neither its game nor its network."""
    file = agent_file(path)
    if not file.is_file():
        raise UserError(f"There is no agent at {file}.")
    if file.stat().st_size > LARGEST_FILE:
        raise UserError(f"{file} is over 2 GB, the limit for an agent file.")
    header, weights = unpack("agent", file.read_bytes(), file, LARGEST_FILE)
    try:
        description = Description.model_validate(header)
        weights = expanded(description.shape, weights)
    except ValidationError as error:
        raise UserError(f"{file} is damaged: {in_plain_words(error)}.") from error
    except ValueError as error:
        raise UserError(f"{file} is damaged: {error}.") from error
    if not all_finite(weights):
        raise UserError(f"{file} is damaged: some of its weights are not finite.")
    return description, weights


def load_agent(path: Path, game: Game | None = None, net: NetLike | None = None) -> Agent:
    """From an agent file or a run folder, onto the CPU. Only an agent of a user's own network uses `net`."""
    (description, weights), file = read_agent(path), agent_file(path)
    game = description.game_for(path, game)
    try:
        network = stored_network(description.shape, weights, description.probe, net, path)
        orders = description.orders(game)
    except UserError:
        raise
    except ValueError as error:
        raise UserError(f"{file} is damaged: {error}.") from error
    agent = Agent(game, network, description.head.head(game), orders)
    agent.steps, agent.head_start = description.steps, description.head_start
    return agent
