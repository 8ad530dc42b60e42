"""The names in a line of metrics that are the library's. Any other is a metric of a user's own method."""

from collections.abc import Iterable

MOST_OWN_METRICS = 100

# What training measures whatever the method is, and so no loss may log.
MEASURED = frozenset(
    (
        *(
            "steps",
            "games",
            "seconds",
            "steps_per_second",
            "play_seconds",
            "learn_seconds",
            "measure_seconds",
        ),
        *("entropy", "max_entropy", "entropy_by_move", "entropy_win_in_one", "min_probability", "kl"),
        *("distinct_games", "game_length", "draws", "mean_score"),
        *("loss", "learning_rate", "gradient_norm", "max_gradient_norm", "not_finite"),
        *("score_vs_random", "score_vs_punisher", "score_vs_past", "measured_games", "mistake_rate"),
        *("mean_score_alone", "mean_score_vs_random", "mean_score_of_random", "lead_over_past", "even_score"),
        *("exploitability", "game_kind", "matches", "rating", "worth"),
    )
)
OF_BUILT_IN_METHODS = frozenset(
    (
        "policy_loss",
        "value_error",
        "entropy_bonus",
        "alpha",
        "barrier",
        "drift",
        "illegal_mass",
        "illegal_first_draws",
    )
)


def own_metrics(names: Iterable[str]) -> list[str]:
    return sorted(set(names) - MEASURED - OF_BUILT_IN_METHODS)[:MOST_OWN_METRICS]
