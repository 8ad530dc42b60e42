"""Turning rounds of training into lines of metrics."""

from collections import defaultdict

import numpy as np

from sparring.agents.agent import Agent
from sparring.arrays import Floats, Mask, States
from sparring.methods.base import Episodes
from sparring.nets.distributions import softmax
from sparring.rules.batch import step, view
from sparring.rules.contract import Game
from sparring.rules.results import DRAW
from sparring.training.run import MetricsLine
from sparring.training.trainer import Round, Trainer

PROBE_SIZE = 512
RECENT_GAMES = 1000  # The share of distinct games is among this many.
MOVE_NUMBERS = 100


class Window:
    """Sums over the rounds since the last line."""

    def __init__(self) -> None:
        self.sums: dict[str, float] = defaultdict(float)
        self.logged: list[dict[str, float]] = []
        self.min_probability = 1.0
        self.signatures = np.zeros(0, np.int64)
        self.last: Round | None = None

    def add(self, played: Round) -> None:
        self.last = played
        for name in ("decisions", "entropy", "max_entropy", "play_seconds", "learn_seconds"):
            self.sums[name] += getattr(played, name)
        self.logged += played.logged
        for episodes in played.episodes:
            self.sums["games"] += len(episodes.lengths)
            self.sums["steps"] += int(episodes.lengths.sum())
            self.sums["draws"] += int(np.count_nonzero(episodes.outcomes == DRAW))
            self.min_probability = min(
                self.min_probability, float(episodes.draws.probabilities.min(initial=1))
            )
            self.signatures = np.concatenate([self.signatures, episodes.signatures])[-RECENT_GAMES:]

    def close(self, trainer: Trainer) -> MetricsLine:
        """The line for these rounds. The costlier figures come from the last round alone."""
        assert self.last
        sums, counts, episodes = self.sums, trainer.counts, self.last.episodes[0]
        line: MetricsLine = {
            "steps": counts.steps,
            "games": counts.games,
            "seconds": counts.seconds,
            "entropy": sums["entropy"] / max(sums["decisions"], 1),
            "max_entropy": sums["max_entropy"] / max(sums["decisions"], 1),
            "distinct_games": len(np.unique(self.signatures)) / len(self.signatures),
            "game_length": sums["steps"] / sums["games"],
            "draws": sums["draws"] / sums["games"],
            "min_probability": self.min_probability,
            "learning_rate": trainer.learning_rate,
            "steps_per_second": sums["steps"]
            * trainer.team.size
            / (sums["play_seconds"] + sums["learn_seconds"]),
            "play_seconds": sums["play_seconds"],
            "learn_seconds": sums["learn_seconds"],
        }
        if self.logged:
            line |= {name: float(np.mean([each[name] for each in self.logged])) for name in self.logged[0]}
            line["max_gradient_norm"] = max(each["gradient_norm"] for each in self.logged)
        if len(episodes.states):
            line |= _entropy_details(trainer.game, episodes) | trainer.method.metrics(episodes)
        self.sums, self.logged, self.min_probability = defaultdict(float), [], 1.0
        return line

    def probe(self, game: Game) -> States:
        """Some states of the latest games, on which to measure how far the next round moves the policy."""
        states = self.last.episodes[0].states if self.last else np.array([game.start()], np.int64)
        return np.ascontiguousarray(states[:: len(states) // PROBE_SIZE + 1])


def policy_on(agent: Agent, states: States) -> Floats:
    return softmax(agent.evaluate(states, view(agent.game, states), hasty=True).logits)


def divergence(before: Floats, after: Floats) -> float:
    """The mean KL(before, after)."""
    logs = np.log(np.maximum(before, 1e-30)) - np.log(np.maximum(after, 1e-30))
    return max(float((before * logs).sum()) / max(len(before), 1), 0.0)


def has_win_in_one(game: Game, states: States) -> Mask:
    seen = view(game, states)
    rows, actions = seen.masks.nonzero()
    winning = rows[step(game, states[rows], actions)[1] == seen.movers[rows]]
    return np.bincount(winning, minlength=len(states)) > 0


def _entropy_details(game: Game, episodes: Episodes) -> MetricsLine:
    entropies, numbers = episodes.draws.entropies, episodes.move_numbers
    sums, counts = np.bincount(numbers, entropies)[:MOVE_NUMBERS], np.bincount(numbers)[:MOVE_NUMBERS]
    by_move = [
        round(float(total / count), 3) if count else None for total, count in zip(sums, counts, strict=True)
    ]
    some = slice(None, None, len(entropies) // (4 * PROBE_SIZE) + 1)
    decisive = entropies[some][has_win_in_one(game, episodes.states[some])]
    return {"entropy_by_move": by_move} | (
        {"entropy_win_in_one": float(decisive.mean())} if len(decisive) else {}
    )
