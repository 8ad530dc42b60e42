"""Whether a run's results show a fault, in a game with chance, scores, hidden cards or not two players.

No fixed mark suits such games. Perfect play may win 55% of a dice game, and may be uniform in a hidden one.
So the agent is set beside its own start, and beside an opponent that shows that better play is possible.
"""

from collections.abc import Sequence

from sparring.judge.intervals import Z, score_interval
from sparring.judge.ratings import ELO_A_LOGIT
from sparring.rules.kinds import Kind
from sparring.training.history import RUNGS, Result, history_of
from sparring.training.rating import PAR

LEAST_SHARE = 0.2  # Of the way from its start to better play. A healthy run soon goes much further.
UNMOVED = 0.95  # Of the first exploitability.
SOUND_SHARE = 0.025  # Of the range of scores: an exploitability under this is no fault.
FORGOTTEN_SCORE, FORGOTTEN_DROP = 0.38, 0.3
FEWEST_TRIALS = 20
SURE_GAIN = 3  # Standard errors. One unlucky first measuring would otherwise clear a run for good.


def is_exploitable(kind: Kind, exploitability: float) -> bool:
    return exploitability > SOUND_SHARE * (kind.highest - kind.lowest)


def standstill(
    kind: Kind, results: tuple[Result, ...], exploitabilities: Sequence[float], is_uniform: bool
) -> str | None:
    """The evidence that it has learned next to nothing, if there is any."""
    if exploitabilities:
        first, last = exploitabilities[0], exploitabilities[-1]
        is_stuck = len(exploitabilities) > 1 and is_exploitable(kind, last) and last > UNMOVED * first
        return f"its exploitability is {last:.3g}, and it began at {first:.3g}" if is_stuck else None
    history = history_of(results)
    leads, errors = history.leads(history.latest)
    start = history.player_at(results[0].steps)
    if start == history.latest or leads[start] > SURE_GAIN * errors[start]:
        return None
    rung = max((result.playouts for result in results if 1 <= result.playouts <= PAR), default=1)
    gap, error = -leads[RUNGS.index(rung)], errors[RUNGS.index(rung)]
    if gap > Z * error and leads[start] < LEAST_SHARE * (leads[start] + gap):
        weakness = f"it is {ELO_A_LOGIT * gap:.0f} Elo below {f'mcts@{rung}' if rung > 1 else 'random'}"
    elif leads[0] < Z * errors[0] and leads[start] < errors[start]:
        weakness = "it is not clearly better than random"
    elif is_uniform and not kind.is_hidden:
        weakness = "it still has hardly any preference among its moves"
    else:
        return None
    return f"{weakness}, and its rating has moved by {round(ELO_A_LOGIT * leads[start]):+} Elo since it began"


def relapse(kind: Kind, results: tuple[Result, ...], exploitabilities: Sequence[float]) -> str | None:
    """The evidence that it has become much weaker than it was, if there is any."""
    if exploitabilities:
        best, lately = min(exploitabilities), min(exploitabilities[-2:])
        is_worse = lately > 2 * best and is_exploitable(kind, (lately - best) / 2)
        return (
            f"its exploitability has risen from {best:.3g} to {exploitabilities[-1]:.3g}"
            if is_worse
            else None
        )
    past = [result.evidence for result in results if result.past_steps][-2:]
    if len(past) == 2 and all(each.mean < FORGOTTEN_SCORE and score_interval(each)[1] < 0.5 for each in past):
        return "it does clearly worse than an earlier snapshot of itself"
    # With hidden cards, play that is harder to exploit may well take less from `random`.
    against = [r.evidence for r in results if r.playouts == 1 and r.evidence.trials >= FEWEST_TRIALS]
    fixed = [] if kind.is_hidden else [evidence.mean for evidence in against]
    if len(fixed) > 2 and max(fixed) - max(fixed[-2:]) > FORGOTTEN_DROP:
        return "it has lost much of the lead that it had over random"
    return None
