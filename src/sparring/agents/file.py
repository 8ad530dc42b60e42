"""The agent file. It describes its own network, so it outlives changes to a game's default patterns."""

from pathlib import Path

import numpy as np
import torch
from pydantic import BaseModel, ValidationError

from sparring.agents.agent import Agent, Reading
from sparring.errors import UserError, in_plain_words
from sparring.files import write_atomically
from sparring.games import named_game
from sparring.nets.networks import Network, Shape, build_network
from sparring.nets.storage import Arrays, pack, unpack
from sparring.rules.contract import Game

LARGEST_FILE = 2**31


class Description(BaseModel, frozen=True):
    game: str
    shape: Shape
    reading: Reading

    @classmethod
    def of(cls, agent: Agent) -> "Description":
        return cls(game=agent.game.name, shape=agent.network.shape, reading=agent.reading)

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
        layout, reading = self.shape.layout, self.reading
        if layout.kinds != reading.layout(given).kinds or self.shape.outputs != reading.outputs(given):
            raise UserError(
                f"{source} was trained on a {self.game} with other cells or actions than this one."
            )
        return given


def weights_of(network: Network) -> Arrays:
    return {name: tensor.cpu().numpy() for name, tensor in network.state_dict().items()}


def set_weights(network: Network, weights: Arrays) -> None:
    network.load_state_dict({name: torch.from_numpy(array) for name, array in weights.items()})


def all_finite(weights: Arrays) -> bool:
    return all(np.isfinite(array).all() for array in weights.values())


def save_agent(agent: Agent, path: Path) -> None:
    write_atomically(
        path, pack("agent", Description.of(agent).model_dump(mode="json"), weights_of(agent.network))
    )


def load_agent(path: Path, game: Game | None = None) -> Agent:
    """From an agent file or a run folder, onto the CPU."""
    file = path / "agent.safetensors" if path.is_dir() else path
    if not file.is_file():
        raise UserError(f"There is no agent at {file}.")
    if file.stat().st_size > LARGEST_FILE:
        raise UserError(f"{file} is over 2 GB, the limit for an agent file.")
    header, weights = unpack("agent", file.read_bytes(), file)
    try:
        description = Description.model_validate(header)
        game = description.game_for(path, game)
        network = build_network(description.shape)
        set_weights(network, weights)
    except ValidationError as error:
        raise UserError(f"{file} is damaged: {in_plain_words(error)}.") from error
    except RuntimeError as error:
        raise UserError(
            f"{file} is damaged: its weights do not fit the network that it describes."
        ) from error
    if not all_finite(weights):
        raise UserError(f"{file} is damaged: some of its weights are not finite.")
    return Agent(game, network, description.reading)
