"""`study exploration`: every way to add randomness, tried on the collapse experiment."""

from collections.abc import Sequence

import numpy as np

from sparring.agents.file import load_agent
from sparring.arrays import Mask
from sparring.methods import method_named
from sparring.methods.selfplay import SelfPlay
from sparring.studies.collapse import DISTINCT, ENTROPY, EXPERIMENT, GAME, SETUP
from sparring.studies.design import LARGEST_GRADIENT, Design, Finding, Section, bands, diagnosed, judged
from sparring.sweeps.runner import Variant
from sparring.sweeps.trials import MISTAKES, PUNISHER, Measure, Trial, Trials, listed
from sparring.training.config import settings_for
from sparring.training.metrics import policy_on

BETAS = (0.005, 0.05, 0.5)
CONTROLLER = {
    "entropy_control": "target",
    "entropy_bonus": 0.1,
    "entropy_target": 0.7,
    "final_entropy_target": 0.25,
    "entropy_half_life": 1e6,
}
PROBE_GAMES, PROBE_SNAPSHOTS = 300, 4
USUAL_CHARTS = ("entropy", "distinct_games", "mistake_rate")


def distance_from_policy(trial: Trial) -> float:
    """KL(sampled, trained) in nats a move, over fresh games of some snapshots, sampled as the run sampled."""
    snapshots, logs = list(trial.run.snapshots().values()), []
    for path in snapshots[:: len(snapshots) // PROBE_SNAPSHOTS + 1]:
        agent = load_agent(path)
        settings = settings_for(agent.game, trial.config)
        method = method_named(settings.method)(agent.game, settings)
        steps = method.play(SelfPlay(agent, settings), PROBE_GAMES, np.random.default_rng(0), None)[0].steps
        trained = policy_on(agent, steps.states)[np.arange(len(steps.actions)), steps.actions]
        logs.append(np.log(steps.sampled_probabilities / np.maximum(trained, 1e-30)).mean())
    return float(np.mean(logs))


SMALLEST = Measure("smallest probability", ".0e", lambda trial: trial.values("min_probability").min())
LARGEST_KL = Measure("largest KL", ".2g", lambda trial: trial.values("kl").max())


def _off_policy(claim: str, trials: Sequence[Trial]) -> Finding:
    distances = np.array([distance_from_policy(trial) for trial in trials])
    test = (
        "in fresh games of its snapshots, the sampled policy is over 0.005 nats a move from the trained one"
    )
    return judged(claim, test, distances > 0.005, f"KL: {listed(distances, '.3f')}.")


def _dropout(trials: Trials) -> Section:
    none, training, sampling = (trials[arm] for arm in ("none", "dropout", "dropout-sampling"))
    had_collapsed, gain = diagnosed("collapse", none), "where the run with no remedy collapses, it adds under"
    verdicts = [
        judged(
            "Dropout that is off while sampling adds no variety.",
            f"{gain} 10 points to the share of distinct games",
            (DISTINCT.across(training) < DISTINCT.across(none) + 0.1)[had_collapsed],
            f"{DISTINCT.said(training, none)} {ENTROPY.said(training, none)}",
        ),
        _off_policy("With dropout on while sampling, the sampled policy is not the trained one.", sampling),
        judged(
            "Dropout while sampling adds only slight variety.",
            f"{gain} 25 points to the share of distinct games",
            (DISTINCT.across(sampling) < DISTINCT.across(none) + 0.25)[had_collapsed],
            DISTINCT.said(sampling, none),
        ),
    ]
    about = "Some hidden units are dropped at random: in the gradient steps alone, or in self-play too."
    return Section("Dropout", about, verdicts, bands("dropout", USUAL_CHARTS, (none, training, sampling)))


def _temperature(trials: Trials) -> Section:
    none, early, late = (trials[arm] for arm in ("none", "temperature", "temperature-late"))
    had_collapsed = diagnosed("collapse", none)
    verdicts = [
        _off_policy("A temperature used in sampling only is off-policy.", early),
        judged(
            "A temperature from the start does not prevent collapse.",
            "the collapse diagnosis fires at the end",
            diagnosed("collapse", early),
            f"{ENTROPY.said(early)} {DISTINCT.said(early)}",
        ),
        judged(
            "A temperature cannot revive a policy whose logits have already spread.",
            "where the run had collapsed, the diagnosis still fires after training on with the temperature",
            diagnosed("collapse", late)[had_collapsed],
            ENTROPY.said(none, late),
        ),
        judged(
            "Nor can it bring variety back to that policy's games.",
            "where the run had collapsed, under a quarter of the games end up distinct",
            (DISTINCT.across(late) < 0.25)[had_collapsed],
            DISTINCT.said(none, late),
        ),
    ]
    about = (
        "Self-play samples from softmax(logits / T), while the loss stays that of the plain policy, whose "
        "entropy is charted. The late variant takes over the finished run with no remedy."
    )
    charts = bands("temperature", USUAL_CHARTS, (none, early, late))
    # The late variant shares its past with the first, which should stay on top.
    for chart in charts.values():
        chart["data"].reverse()
        chart["layout"]["legend"]["traceorder"] = "reversed"
    return Section("Temperature", about, verdicts, charts)


def _epsilon(trials: Trials) -> Section:
    none, epsilon = trials["none"], trials["epsilon"]
    verdicts = [
        judged(
            "Epsilon-greedy forces moves whose probability is near 0.",
            "it plays a move 1,000 times less likely than any played with no remedy",
            SMALLEST.across(epsilon) < SMALLEST.across(none) / 1000,
            SMALLEST.said(epsilon, none),
        ),
        judged(
            "The gradient then blows up.",
            "its largest gradient norm is over 10 times that with no remedy",
            LARGEST_GRADIENT.across(epsilon) > 10 * LARGEST_GRADIENT.across(none),
            LARGEST_GRADIENT.said(epsilon, none),
        ),
        judged(
            "Epsilon-greedy destabilises training.",
            "its largest update moves the policy over 3 times as far as the largest with no remedy",
            LARGEST_KL.across(epsilon) > 3 * LARGEST_KL.across(none),
            f"{LARGEST_KL.said(epsilon, none)} {MISTAKES.said(epsilon, none)}",
        ),
        judged(
            "Epsilon-greedy hides collapse and does not prevent it.",
            "the collapse diagnosis fires, although more games are distinct than with no remedy",
            diagnosed("collapse", epsilon) & (DISTINCT.across(epsilon) > DISTINCT.across(none)),
            f"{ENTROPY.said(epsilon)} {DISTINCT.said(epsilon, none)}",
        ),
    ]
    about = (
        "A share of moves is drawn uniformly. Through the log-softmax, one move's gradient at the logits is "
        "bounded however small its probability p. But it does not fade as p falls, so a forced move that "
        "loses is pushed down again every time."
    )
    charts = (*USUAL_CHARTS, "min_probability", "gradient_norm", "kl")
    return Section("Epsilon-greedy", about, verdicts, bands("epsilon", charts, (none, epsilon)))


def _bonus(trials: Trials) -> Section:
    def failed(arm: Sequence[Trial]) -> Mask:
        return diagnosed("collapse", arm) | diagnosed("too_random", arm)

    none, controller = trials["none"], trials["controller"]
    fixed = [trials[f"bonus-{beta}"] for beta in BETAS]
    verdicts = [
        judged(
            "An entropy bonus prevents collapse.",
            f"where the run with no remedy collapses, that with beta {BETAS[1]} does not",
            ~diagnosed("collapse", fixed[1])[diagnosed("collapse", none)],
            ENTROPY.said(none, fixed[1]),
        ),
        judged(
            "The price is tuning beta.",
            "a beta ten times smaller or larger ends collapsed or too random to learn",
            failed(fixed[0]) | failed(fixed[2]),
            f"{ENTROPY.said(*fixed)} {MISTAKES.said(*fixed)}",
        ),
        judged(
            "The controller finds a beta by itself.",
            "it ends neither collapsed nor too random to learn",
            ~failed(controller),
            f"{ENTROPY.said(controller)} {MISTAKES.said(controller)}",
        ),
    ]
    about = (
        "The loss itself rewards entropy, so self-play stays on-policy. The controller adjusts beta after "
        "every batch, to follow a target that falls from 70% of the most entropy possible towards 25%."
    )
    charts = bands("bonus", USUAL_CHARTS, (none, *fixed, controller))
    return Section(
        "The entropy bonus", about, verdicts, charts | bands("bonus", ["entropy_bonus"], [controller])
    )


EXPLORATION = Design(
    title="Ways to keep exploring",
    about=f"{SETUP} Left alone it tends to collapse. Each variant adds one remedy.",
    game=GAME,
    variants={
        "none": Variant("no remedy", EXPERIMENT),
        "dropout": Variant("dropout 0.2", EXPERIMENT | {"dropout": 0.2}),
        "dropout-sampling": Variant(
            "dropout 0.2 in sampling too", EXPERIMENT | {"dropout": 0.2, "dropout_in_sampling": True}
        ),
        "temperature": Variant("temperature 2", EXPERIMENT | {"temperature": 2}),
        "temperature-late": Variant(
            "temperature 5, late", {"temperature": 5, "total_games": 200_000}, "none"
        ),
        "epsilon": Variant("epsilon 0.1", EXPERIMENT | {"epsilon": 0.1}),
        **{f"bonus-{beta}": Variant(f"bonus {beta}", EXPERIMENT | {"entropy_bonus": beta}) for beta in BETAS},
        "controller": Variant("controller", EXPERIMENT | CONTROLLER),
    },
    columns=(ENTROPY, DISTINCT, PUNISHER, MISTAKES, SMALLEST, LARGEST_GRADIENT, LARGEST_KL),
    sections=lambda trials: [section(trials) for section in (_dropout, _temperature, _epsilon, _bonus)],
)
