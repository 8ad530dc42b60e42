"""Turning rounds of training into lines of metrics."""

from statistics import fmean

import numpy as np

from sparring.agents.agent import Agent
from sparring.agents.sampling import softmax
from sparring.arrays import Floats, Mask, States
from sparring.methods.episodes import Tally
from sparring.rules.batch import starts, step, view
from sparring.rules.contract import Game
from sparring.rules.kinds import kind_of
from sparring.rules.survey import typical_game
from sparring.training.run import MetricsLine
from sparring.training.trainer import Round, Trainer

MOST_PROBED, PROBED_SHARE = 512, 0.02  # Positions on which the costlier figures are worked out.
USUAL_OPTIONS = 8
RECENT_GAMES = 1000  # The share of distinct games is among this many.
MOVE_NUMBERS = 100


class Window:
    """The rounds since the last line."""

    def __init__(self, trainer: Trainer) -> None:
        self.trainer = trainer
        self._probe = starts(trainer.game, 1)
        self._signatures = np.zeros(0, np.int64)
        self._rounds: list[tuple[Tally, float, float]] = []
        self._logged: list[dict[str, float]] = []
        self._figures: MetricsLine = {}

    @property
    def has_rounds(self) -> bool:
        return bool(self._rounds)

    def play_round(self, *, measuring_kl: bool) -> None:
        """With `measuring_kl`, also see how far the round moves the policy on some recent positions."""
        trainer = self.trainer
        before = policy_on(trainer.learner, self._probe) if measuring_kl else None
        played = trainer.advance()
        self._rounds.append((played.tally, played.play_seconds, played.learn_seconds))
        self._logged += played.logged
        signatures = [self._signatures, *(episodes.games.signatures for episodes in played.episodes)]
        self._signatures = np.concatenate(signatures)[-RECENT_GAMES:]
        lowest = np.concatenate([episodes.steps.probabilities for episodes in played.episodes]).min(initial=1)
        self._figures["min_probability"] = min(self._figures.get("min_probability", 1), float(lowest))
        if before is not None:
            self._figures["kl"] = divergence(before, policy_on(trainer.learner, self._probe))
        if measuring_kl and played.episodes[0].steps.choices.any():
            self._figures |= self._details(played)

    def totals(self) -> MetricsLine:
        counts = self.trainer.counts
        return {"steps": counts.steps, "games": counts.games, "seconds": counts.seconds}

    def close(self) -> MetricsLine:
        tallies, playing, learning = zip(*self._rounds, strict=True)
        total, logged = Tally(*map(sum, zip(*tallies, strict=True))), self._logged
        line = self.totals() | {
            "entropy": total.entropy / max(total.decisions, 1),
            "max_entropy": total.max_entropy / max(total.decisions, 1),
            "distinct_games": len(set(self._signatures.tolist())) / len(self._signatures),
            "game_length": total.steps / total.games,
            "draws": total.draws / total.games,
            "learning_rate": self.trainer.learning_rate,
            "steps_per_second": total.steps / (sum(playing) + sum(learning)),
            "play_seconds": sum(playing),
            "learn_seconds": sum(learning),
        }
        kind = kind_of(self.trainer.game)
        if total.finished and (kind.has_scores or kind.players == 1):
            line["mean_score"] = kind.lowest + total.points / total.finished * (kind.highest - kind.lowest)
        if logged:
            names = dict.fromkeys(name for each in logged for name in each)
            line |= {name: fmean(each[name] for each in logged if name in each) for name in names}
            line["max_gradient_norm"] = max(each["gradient_norm"] for each in logged)
        line |= self._figures
        self._rounds, self._logged, self._figures = [], [], {}
        return line

    def _details(self, played: Round) -> MetricsLine:
        """The costlier figures, from one round alone."""
        numbers, entropies, choices = (
            np.concatenate([getattr(episodes.steps, name) for episodes in played.episodes])
            for name in ("move_numbers", "entropies", "choices")
        )
        numbers, entropies = numbers[choices > 0], entropies[choices > 0]
        sums, counts = np.bincount(numbers, entropies)[:MOVE_NUMBERS], np.bincount(numbers)[:MOVE_NUMBERS]
        by_move = [
            round(float(total / count), 3) if count else None
            for total, count in zip(sums, counts, strict=True)
        ]
        figures = {"entropy_by_move": by_move} | self.trainer.method.metrics(
            self.trainer.learner, played.samples
        )

        steps = played.episodes[0].steps
        rows = np.flatnonzero(steps.choices)
        # Each position has all its moves played, so a wide game can afford fewer.
        width = max(typical_game(self.trainer.game).options / USUAL_OPTIONS, 1)
        wanted = max(min(max(PROBED_SHARE * len(numbers), 32), MOST_PROBED) / width, 2)
        self._probe = steps.states[rows[:: int(len(rows) / wanted) + 1]]
        if self.trainer.game.hidden:  # There the mover cannot know which move wins.
            return figures
        some = rows[:: int(len(rows) / wanted / 4) + 1]
        decisive = steps.entropies[some][has_win_in_one(self.trainer.game, steps.states[some])]
        return figures | ({"entropy_win_in_one": float(decisive.mean())} if len(decisive) else {})


def policy_on(agent: Agent, states: States) -> Floats:
    return softmax(agent.evaluate(states, view(agent.game, states), only_wins=True).logits)


def divergence(before: Floats, after: Floats) -> float:
    """The mean KL(before, after)."""
    logs = np.log(np.maximum(before, 1e-30)) - np.log(np.maximum(after, 1e-30))
    return max(float((before * logs).sum()) / max(len(before), 1), 0.0)


def has_win_in_one(game: Game, states: States) -> Mask:
    seen = view(game, states)
    rows, actions = seen.masks.nonzero()
    winning = rows[step(game, states[rows], actions)[1] == seen.movers[rows]]
    return np.bincount(winning, minlength=len(states)) > 0
