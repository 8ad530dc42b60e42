"""Fitting a run to the size of its game. All of it is counted and none timed, so a seeded run repeats."""

from collections.abc import Container

from sparring.methods.settings import Settings
from sparring.rules.contract import Game
from sparring.rules.survey import TypicalGame, typical_game

MOST_WORK_A_BATCH, LEAST_STEPS_A_BATCH, LEAST_WORK_A_TASK = 2e8, 8192, 2e5
MOST_BYTES_A_BATCH = 2**30


def fitted(settings: Settings, game: Game, given: Container[str]) -> Settings:
    """With the defaults that follow the game, but for settings that were `given` or that it sets itself."""
    typical, own = typical_game(game), game.training_defaults.get(settings.family, {})
    affordable = max(MOST_WORK_A_BATCH / typical.work, LEAST_STEPS_A_BATCH / typical.length, 16)
    defaults = {"games": min(settings.games, int(affordable))}
    is_tuned = own and typical.kind.is_classic  # Its own defaults were chosen without the rest.
    defaults |= Settings.suited_to(settings, typical) if is_tuned else settings.suited_to(typical)
    kept = {*own, *settings.own.defaults}
    return settings.model_copy(
        update={k: value for k, value in defaults.items() if k not in given and k not in kept}
    )


def least_games_a_task(typical: TypicalGame) -> int:
    """Fewer would cost more to hand to a thread than to play."""
    return int(1 + LEAST_WORK_A_TASK // typical.work)


def games_in_batch(most: int, typical: TypicalGame, games_so_far: int, steps_so_far: int) -> int:
    """Small at first: the early weights go stale fastest, and a short run ends near its budget."""
    growing = max(min(max(games_so_far, 8), 64), games_so_far // 32)
    length = steps_so_far / games_so_far if games_so_far else typical.length
    return max(1, min(most, growing, int(MOST_BYTES_A_BATCH / (length * typical.step_bytes))))
