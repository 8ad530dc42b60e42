"""`study collapse`: plain REINFORCE with and without an entropy bonus, all else equal."""

from typing import Any

from sparring.charts.key_positions import key_positions
from sparring.charts.policies import scenes
from sparring.games import named_game
from sparring.studies.design import PLAIN, Design, Section, bands, diagnosed, judged
from sparring.sweeps.runner import Variant
from sparring.sweeps.trials import MISTAKES, PUNISHER, Measure, Trials, at_the_end
from sparring.training.run import AGENT

GAME = "connect4"
EXPERIMENT: dict[str, Any] = PLAIN | {
    "method": "reinforce",
    "net": "mlp",
    "layers": [128, 64],
    "baseline": False,
    "total_games": 150_000,
    "games": 50,
    "batch_size": 1_000_000,  # One gradient step for each batch of games.
    "learning_rate": 1e-3,
    "discount": 0.9,
    "longest_game": 1000,
    "opponent": "frozen",
    "opponent_refresh": 100,
    "opponent_gate": 0,
    "entropy_control": "fixed",
    "entropy_bonus": 0,
    "importance_weights": False,
}
SETUP = (
    "An MLP (42-128-64-7) learns Connect 4 by REINFORCE with no baseline, 50 games a batch, "
    "against a frozen copy of itself that is refreshed every 100 batches."
)

ENTROPY = at_the_end("final entropy", ".2f", "entropy")
FIRST_ENTROPY = Measure("first entropy", ".2f", lambda trial: trial.values("entropy")[0])
LOWEST_ENTROPY = Measure("lowest entropy", ".2f", lambda trial: trial.means("entropy").min())
DISTINCT = at_the_end("distinct games", ".0%", "distinct_games")
LENGTH = at_the_end("game length", ".1f", "game_length")


def _sections(trials: Trials) -> list[Section]:
    without, bonus = trials["no-bonus"], trials["bonus"]
    verdicts = [
        judged(
            "Without the bonus, the policy collapses.",
            "entropy goes from above 1.8 to under 0.2, and the collapse diagnosis fires",
            (FIRST_ENTROPY.across(without) > 1.8)
            & (ENTROPY.across(without) < 0.2)
            & diagnosed("collapse", without),
            f"{FIRST_ENTROPY.said(without)} {ENTROPY.said(without)}",
        ),
        judged(
            "With the bonus, it does not.",
            "entropy stays above 0.6, and the collapse diagnosis does not fire",
            (LOWEST_ENTROPY.across(bonus) > 0.6) & ~diagnosed("collapse", bonus),
            LOWEST_ENTROPY.said(bonus),
        ),
        judged(
            "Without the bonus, the same few games repeat.",
            "under a quarter of the last games are distinct",
            DISTINCT.across(without) < 0.25,
            f"{DISTINCT.said(without, bonus)} {LENGTH.said(without, bonus)}",
        ),
        judged(
            "The bonus makes a better player.",
            "it makes at least one point fewer mistakes on the exam",
            MISTAKES.across(bonus) <= MISTAKES.across(without) - 0.01,
            f"{MISTAKES.said(without, bonus)} {PUNISHER.said(without, bonus)}",
        ),
    ]
    charts = (
        "entropy",
        "distinct_games",
        "game_length",
        "mistake_rate",
        "score_vs_punisher",
        "gradient_norm",
    )
    agents = {arm[0].label.capitalize(): arm[0].run.folder / AGENT for arm in (without, bonus)}
    return [
        Section(
            "Collapse, and its cure",
            "A move that wins is made likelier, so it is played more and wins more. Nothing in the plain "
            "loss pushes back, and a move that is never played is never learned about.",
            verdicts,
            bands("collapse", charts, (without, bonus)),
        ),
        Section(
            "The two policies",
            "The first seed's final agents, at positions from random games.",
            scenes=scenes(agents, key_positions(named_game(GAME))),
        ),
    ]


COLLAPSE = Design(
    title="Policy collapse and the entropy bonus",
    about=f"{SETUP} The two variants differ only in beta, the weight of the entropy bonus.",
    game=GAME,
    variants={
        "no-bonus": Variant("no bonus", EXPERIMENT),
        "bonus": Variant("bonus 0.05", EXPERIMENT | {"entropy_bonus": 0.05}),
    },
    columns=(FIRST_ENTROPY, LOWEST_ENTROPY, ENTROPY, DISTINCT, LENGTH, PUNISHER, MISTAKES),
    sections=_sections,
)
