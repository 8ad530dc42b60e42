"""One round of training for any method: play a batch of games, then learn from it."""

import math
from dataclasses import asdict, dataclass
from time import perf_counter
from typing import Any

import numpy as np
import torch
from pydantic import ValidationError

from sparring.agents.agent import Agent
from sparring.agents.file import Description, set_weights, weights_of
from sparring.errors import UserError, in_plain_words
from sparring.methods import METHODS
from sparring.methods.base import Columns, Episodes, take
from sparring.methods.returns import final_values
from sparring.methods.settings import Settings
from sparring.nets.networks import Shape, build_network
from sparring.nets.storage import Arrays, under, within
from sparring.players.base import Player
from sparring.ranks import Ranks
from sparring.rules.contract import Game
from sparring.threads import even_slices, in_parallel, shares
from sparring.training.opponents import Opponents
from sparring.training.optimiser import Optimiser
from sparring.training.selfplay import Rival, play_games

FIRST_GAMES = 64
GAMES_A_THREAD = 64  # With fewer, threads spend their time waiting for the GIL.
AVERAGING_STEP = 0.05  # The running mean is updated when the latest weights would get this share.


@dataclass
class Counts:
    steps: int = 0
    games: int = 0
    batches: int = 0
    seconds: float = 0.0
    averaged_at: int = 0


@dataclass(frozen=True)
class Round:
    """What one batch of games came to. Sums are over all ranks; `episodes` are this rank's, one a thread."""

    episodes: list[Episodes]
    decisions: float
    entropy: float
    max_entropy: float
    logged: list[dict[str, float]]  # One a gradient step.
    play_seconds: float
    learn_seconds: float


class Trainer:
    def __init__(self, game: Game, settings: Settings, team: Ranks, shape: Shape | None = None) -> None:
        self.game, self.settings, self.team = game, settings, team
        self.method = METHODS[settings.method](game, settings)
        reading = self.method.reading
        try:
            layout, outputs = reading.layout(game), reading.outputs(game)
            shape = shape or Shape(net=settings.net, layout=layout, layers=settings.widths, outputs=outputs)
        except ValidationError as error:
            raise UserError(f"Bad network: {in_plain_words(error)}.") from error
        self.learner = Agent(game, build_network(shape, settings.seed).to(settings.device), reading)
        self.agent = self.learner.twin() if settings.averaging else self.learner
        """What is saved and graded."""
        self.optimiser = Optimiser(self.learner.network, self.method, team)
        self.opponents = Opponents(self.learner, settings)
        self.counts = Counts()

    @property
    def learning_rate(self) -> float:
        settle_steps = self.settings.settle_steps
        return self.settings.learning_rate / math.sqrt(
            1 + (self.counts.steps / settle_steps if settle_steps else 0)
        )

    def advance(self) -> Round:
        started, counts = perf_counter(), self.counts
        # Small batches at first: the early weights go stale fastest, and a short run ends near its steps.
        games = min(self.settings.games, max(FIRST_GAMES, counts.games // 32))
        spans = shares(games, GAMES_A_THREAD)
        # Generators follow from the seed and the batch's number, so there is no random state to save.
        common = np.random.default_rng([self.settings.seed, counts.batches])
        rngs = [
            np.random.default_rng([self.settings.seed, counts.batches, 1 + self.team.rank, s.start])
            for s in spans
        ]
        opponent = self.opponents.choose(common)
        played = in_parallel(lambda part: self._play(opponent, *part), list(zip(spans, rngs, strict=True)))
        episodes, samples, sums = map(list, zip(*played, strict=True))
        steps, all_games, decisions, entropy, max_entropy, score = self.team.total(sum(sums)).tolist()
        playing_ended = perf_counter()

        counts.steps, counts.games, counts.batches = (
            counts.steps + int(steps),
            counts.games + int(all_games),
            counts.batches + 1,
        )
        samples = self.method.before_learning(
            samples, counts.steps, entropy / max(max_entropy, 1e-9), rngs[0]
        )
        logged = self._learn(samples, rngs)
        self.opponents.record(opponent, score / all_games, int(all_games))
        self._average()
        seconds = playing_ended - started, perf_counter() - playing_ended
        return Round(episodes, decisions, entropy, max_entropy, logged, *seconds)

    def state(self) -> tuple[dict[str, Any], Arrays]:
        header = {
            "counts": asdict(self.counts),
            "agent": Description.of(self.agent).model_dump(mode="json"),
            "fixed": self.settings.fixed_for_a_run(),
        }
        arrays = under("learner", weights_of(self.learner.network)) | under("method", self.method.memory)
        arrays |= under("optimiser", self.optimiser.state()) | under("opponents", self.opponents.state())
        if self.agent is not self.learner:
            arrays |= under("average", weights_of(self.agent.network))
        return header, arrays

    def restore(self, header: dict[str, Any], arrays: Arrays) -> None:
        self.counts = Counts(**header["counts"])
        set_weights(self.learner.network, within("learner", arrays))
        set_weights(self.agent.network, within("average", arrays) or within("learner", arrays))
        self.method.memory = within("method", arrays)
        self.optimiser.restore(within("optimiser", arrays))
        self.opponents.restore(within("opponents", arrays))

    def _play(
        self, opponent: Player | None, span: slice, rng: np.random.Generator
    ) -> tuple[Episodes, Columns, Any]:
        count = span.stop - span.start
        sides = (np.arange(span.start, span.stop) + self.counts.games) % 2
        episodes = play_games(
            self.method, self.learner, count, rng, Rival(opponent, sides) if opponent else None
        )
        results = final_values(1 - sides, episodes.outcomes, np.zeros(count, np.float32))
        draws = episodes.draws
        entropies = draws.entropies.sum(), np.log(draws.options.astype(np.float32)).sum()
        sums = np.array(
            [episodes.lengths.sum(), count, len(draws.actions), *entropies, (results + 1).sum() / 2]
        )
        return episodes, self.method.samples(episodes, rng), sums

    def _learn(self, samples: list[Columns], rngs: list[np.random.Generator]) -> list[dict[str, float]]:
        sizes = [len(part["cells"]) for part in samples]
        # Ranks must take the same number of steps, each with something to give.
        rank_sizes = self.team.joined(np.array([[sum(sizes), max(sizes)]]))
        steps = min(
            max(1, round(rank_sizes[:, 0].mean() / self.settings.batch_size)), int(rank_sizes[:, 1].min())
        )
        logged, rate = [], self.learning_rate
        for _ in range(self.settings.epochs):
            for spans in zip(*(even_slices(size, steps) for size in sizes), strict=True):
                logged.append(self.optimiser.step(list(map(take, samples, spans)), rate, rngs))
                if self.method.gone_far_enough(logged[-1]):
                    return logged
        return logged

    def _average(self) -> None:
        if self.agent is self.learner:
            return
        counts = self.counts
        weight = (counts.steps - counts.averaged_at) / (counts.steps * self.settings.averaging)
        if weight >= AVERAGING_STEP:
            counts.averaged_at = counts.steps
            for mean, latest in zip(
                self.agent.network.parameters(), self.learner.network.parameters(), strict=True
            ):
                with torch.no_grad():
                    mean.lerp_(latest, min(weight, 1.0))
