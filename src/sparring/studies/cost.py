"""`study cost`: the `labels` method on checkers under three costs, beside masked REINFORCE."""

from functools import cache
from typing import Any

import numpy as np
import torch

from sparring.charts.figures import Figure, colour, curve, figure
from sparring.judge.match import match
from sparring.methods.labels import cross_entropy, make_labels, zero_cost_label
from sparring.studies.design import LARGEST_GRADIENT, PLAIN, Design, Finding, Section, bands, judged
from sparring.sweeps.runner import Variant
from sparring.sweeps.trials import Measure, Trial, Trials, at_the_end, listed

GAME = "checkers"
COMMON: dict[str, Any] = PLAIN | {
    "net": "pattern",
    "layers": [128, 32],
    "steps": 2_000_000,
    "games": 128,
    "batch_size": 1024,
    "learning_rate": 1e-3,
    "table_rate": 3,
    "whitening": False,
    "discount": 0.98,
    "longest_game": 300,
    "opponent": "self",
}
LABELS = COMMON | {"method": "labels", "masked": False, "cost": "squared", "unplayed_label": "output"}
REINFORCE = COMMON | {
    "method": "reinforce",
    "baseline": True,
    "value_weight": 1,
    "entropy_control": "fixed",
    "entropy_bonus": 0.05,
    "importance_weights": False,
}
FINAL_GAMES, CLEAR_LEAD = 1000, 0.05  # Luck alone seldom opens such a lead over so many games.


@cache
def _against_random(trial: Trial) -> float:
    return match(GAME, trial.run.folder, "random", FINAL_GAMES).score


FIRST_ILLEGAL = Measure("first illegal mass", ".1%", lambda trial: trial.values("illegal_mass")[0])
ILLEGAL = at_the_end("illegal mass", ".1%", "illegal_mass")
RANDOM = Measure("against random", ".1%", _against_random)
GRADIENT = Measure("usual gradient", ".2g", lambda trial: float(np.median(trial.values("gradient_norm"))))


def _learning(trials: Trials) -> Section:
    squared, output, zero_cost, reinforce = trials.values()
    lead = f"{100 * CLEAR_LEAD:.0f} points"
    verdicts = [
        judged(
            "Under squared error, the network learns the rules.",
            "its illegal mass falls to under half of where it began",
            ILLEGAL.across(squared) < FIRST_ILLEGAL.across(squared) / 2,
            f"{FIRST_ILLEGAL.said(squared)} {ILLEGAL.said(squared)}",
        ),
        judged(
            "Squared error learns the rules better than cross-entropy with y = a.",
            "it ends with less illegal mass",
            ILLEGAL.across(squared) < ILLEGAL.across(output),
            ILLEGAL.said(squared, output, zero_cost),
        ),
        *(
            judged(
                claim,
                f"it scores at least {lead} more in {FINAL_GAMES:,} games against random",
                RANDOM.across(better) >= RANDOM.across(worse) + CLEAR_LEAD,
                RANDOM.said(better, worse),
            )
            for claim, better, worse in (
                ("Squared error plays better than cross-entropy with y = a.", squared, output),
                (
                    "Squared error plays better than cross-entropy with the zero-cost label.",
                    squared,
                    zero_cost,
                ),
                ("Masked REINFORCE plays better than labels under squared error.", reinforce, squared),
            )
        ),
        judged(
            "The zero-cost label makes gradients explode.",
            "its largest gradient norm is over 10 times that of cross-entropy with y = a",
            LARGEST_GRADIENT.across(zero_cost) > 10 * LARGEST_GRADIENT.across(output),
            LARGEST_GRADIENT.said(zero_cost, output),
        ),
    ]
    about = (
        "Masked REINFORCE is told the legal moves, so it has no illegal mass. The costs differ in scale, so "
        "compare the shapes of the gradient curves: AdamW takes the scale out."
    )
    charts = bands(
        "cost", ("illegal_mass", "score_vs_random", "entropy", "gradient_norm"), trials.values(), "steps"
    )
    return Section("Rules, strength and gradients", about, verdicts, charts)


def _arithmetic() -> list[Finding]:
    """The method's own functions, differentiated on one position: played and won, unplayed twice, illegal."""
    logits = torch.tensor([[0.3, 0.2, 0.4, 0.1]], dtype=torch.float64).log().requires_grad_()
    outputs, legal = logits.softmax(dim=1), torch.tensor([[True, True, True, False]])
    held = outputs.detach()
    labels = make_labels(held, legal, torch.tensor([[0]]), torch.ones(1, dtype=torch.float64), held)
    costs = cross_entropy(outputs, labels)
    at_outputs = torch.autograd.grad(costs.sum(), outputs)[0][0, 1:3]
    at_logits = torch.autograd.grad((outputs - labels).square().mean(), logits)[0][0, 1:3]
    unplayed_costs = costs.detach()[0, 1:3]

    shares = torch.linspace(0.0005, 0.9995, 1000, dtype=torch.float64)
    zero_cost = zero_cost_label(shares)
    inside = int(((zero_cost >= 0) & (zero_cost <= 1)).sum())
    below, above = zero_cost[499:501].tolist()
    return [
        judged(
            "The label y = a zeroes the gradient under cross-entropy too, though not the cost.",
            "at unplayed outputs of 0.2 and 0.4, the gradient is 0 and the cost is not",
            [(at_outputs.abs() < 1e-9).all() and (unplayed_costs > 0).all()],
            f"Gradients: {listed(at_outputs.abs().tolist(), '.6f')}. "
            f"Costs: {listed(unplayed_costs.tolist(), '.3f')}.",
        ),
        judged(
            "The softmax still passes gradient to the logits of unplayed moves.",
            "under squared error, the gradient at those two moves' logits is not 0",
            [(at_logits.abs() > 1e-9).all()],
            f"Gradients: {listed(at_logits.tolist(), '.4f')}.",
        ),
        judged(
            "The zero-cost label lies outside [0, 1], and has a pole at a = 0.5.",
            "none of 1,000 outputs has a label in [0, 1], and the label leaps by over 100 across 0.5",
            [inside == 0 and above - below > 100],
            f"Inside: {inside}. It is {below:.0f} at a = 0.4995 and {above:.0f} at a = 0.5005.",
        ),
    ]


def _pole_chart() -> Figure:
    left, right = np.linspace(0.001, 0.495, 200), np.linspace(0.505, 0.999, 200)
    branches = [
        curve(side, zero_cost_label(torch.from_numpy(side)).numpy(), "zero-cost label", colour(2))
        for side in (left, right)
    ]
    branches[1]["showlegend"] = False
    same = np.linspace(0, 1, 21)
    about = (
        "The label at which cross-entropy costs nothing never enters the shaded range, where labels belong."
    )
    traces = [*branches, curve(same, same, "y = a", colour(1))]
    chart = figure("The zero-cost label", about, traces, "output a", "label y", range=[-6, 7])
    shade = {"type": "rect", "x0": 0, "x1": 1, "y0": 0, "y1": 1, "fillcolor": "rgba(128,136,150,0.2)"}
    chart["layout"]["shapes"] = [shade | {"line": {"width": 0}, "layer": "below"}]
    return chart


def _sections(trials: Trials) -> list[Section]:
    about = (
        "A legal move that was not played should teach nothing. Under squared error its own output does "
        "that, at no cost. Under cross-entropy no one label zeroes both the gradient and the cost."
    )
    return [
        _learning(trials),
        Section("Labels for unplayed moves", about, _arithmetic(), {"cost-pole": _pole_chart()}),
    ]


COST = Design(
    title="Which cost for made-up labels?",
    about=(
        "A network with 48 unmasked outputs learns checkers, rules and all, from labels: 0 for an illegal "
        "move, and the discounted result for the move played. The variants differ in the cost, and in the "
        "label y for a legal move that was not played, whose output is a."
    ),
    game=GAME,
    variants={
        "squared": Variant("squared error", LABELS),
        "cross-entropy": Variant("cross-entropy, y = a", LABELS | {"cost": "cross_entropy"}),
        "zero-cost": Variant(
            "cross-entropy, zero-cost label",
            LABELS | {"cost": "cross_entropy", "unplayed_label": "zero_cost"},
        ),
        "reinforce": Variant("masked REINFORCE", REINFORCE),
    },
    columns=(FIRST_ILLEGAL, ILLEGAL, RANDOM, GRADIENT, LARGEST_GRADIENT),
    sections=_sections,
)
