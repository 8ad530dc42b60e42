"""A person's game that keeps the rules' secrets.

The person learns what `observe` and `legal` give at their own turns, and the actions that the game calls
public. Even how many other actions there were may be a secret. So may what the first action of their own move
would bring to light, so they play one action at a time.
"""

from math import isnan

import numpy as np

from sparring.errors import UserError
from sparring.judge.analyse import Analysis, MoveAnalysis
from sparring.judge.human_game import HumanGame, SeenMove
from sparring.judge.opinions import PositionEvaluation
from sparring.players.base import Player
from sparring.players.levels import unblurred
from sparring.players.turns import LONGEST_GAME
from sparring.players.views import Observation
from sparring.records.record import GameRecord
from sparring.rules.batch import after_actions, step
from sparring.rules.position import Move, Position, replayed
from sparring.tasks import Progress


class HiddenGame(HumanGame):
    longest = LONGEST_GAME
    """The most moves that it may have."""

    def __init__(
        self, player: Player, side: str, start: Position, seed: int | None = None, sample: bool = False
    ) -> None:
        super().__init__(player, side, start, seed, sample)
        self._turn_start, self._begun = start, list[int]()
        self._untold: list[SeenMove] = []  # It outlasts a cancelled `go_on`.

    def go_on(self) -> list[SeenMove]:
        """All the way to the person's turn."""
        while self.is_waiting:
            self._check_length()
            self._untold += super().go_on()
        seen, self._untold = self._untold, []
        return seen

    def options(self) -> dict[str, Move]:
        game, state = self.position.game, self.position.state
        _, actions, after, _ = after_actions(game, state[None])
        moves = [Move((action,), each) for action, each in zip(actions.tolist(), after, strict=True)]
        names = [] if self.position.result else Observation(game, state[None]).legal_moves()
        return dict(zip(names, moves, strict=False))

    def hint(self) -> str:
        return self._evaluation().choice

    def analysis(self, progress: Progress | None = None) -> Analysis:
        found, game = self._evaluation(), self.position.game
        return Analysis(
            player=self.player.name,
            game=game.name,
            position="",
            mover=game.sides[self.side],
            result=None,
            best_move=found.choice,
            value=found.value,
            entropy=found.entropy,
            exact=None,
            line=[],
            moves=[MoveAnalysis(move, found.probabilities.get(move), None, None) for move in self.options()],
        )

    def meant(self, move: str) -> str:
        """The legal action that `move` names. Unlike a position's, the error tells nothing of the game."""
        legal = list(self.options())
        meant = [move] if move in legal else self.position.game.moves_meant(move, legal)
        if len(meant) != 1:
            why = f"Legal moves: {', '.join(legal)}" if legal else "The game is over"
            raise UserError(f"{'Ambiguous' if meant else 'Illegal'} move {move!r}. {why}.")
        return meant[0]

    def play(self, move: str) -> None:
        actions, after = self.options()[self.meant(move)]
        self._check_length()
        if not self._begun:
            self._turn_start = self.position
        self._begun += actions
        self.position = replayed(self._turn_start, self._begun)
        if self.position is self._turn_start:  # The move goes on.
            self.position = Position(self.position.game, after)
        else:
            self._begun = []

    def undo(self) -> None:
        raise UserError("There is no undo in a game with hidden information: you would know what comes next.")

    def record(self) -> GameRecord:
        if self.is_secret:
            raise UserError("The game can be saved only once it is over: its moves show what is hidden.")
        return super().record()

    def _check_length(self) -> None:
        if len(self.position.history) + len(self._begun) > self.longest:
            raise UserError(f"The game is longer than the limit of {self.longest:,} moves.")

    def _evaluation(self) -> PositionEvaluation:
        """From this one view. Moves get no values, since those would come from the states that follow."""
        names, states = (
            {move.actions[0]: name for name, move in self.options().items()},
            self.position.state[None],
        )
        if (opinion := unblurred(self.player).opinion(states)) is None:
            (action,) = self.player.act(states, np.random.default_rng(0)).tolist()
            return PositionEvaluation(names[action], None, {}, {}, [])
        shares = {name: float(opinion.probabilities[0, action]) for action, name in names.items()}
        value = float(opinion.values[0])
        return PositionEvaluation(
            max(shares, key=shares.__getitem__), None if isnan(value) else value, shares, {}, []
        )

    def _seen(self, before: Position, move: str) -> list[SeenMove]:
        game, state, public = before.game, before.state, []
        for action in (actions := before.options()[move].actions):
            if game.is_public(state.copy(), action):
                public.append(game.action_name(state, action))
            state = step(game, state[None], np.array([action]))[0][0]
        names = [move] if len(public) == len(actions) else public
        mover = self.side if before.is_chance else before.mover  # Who rolls may be a secret too.
        return [SeenMove(name, mover, before.is_chance) for name in names]
