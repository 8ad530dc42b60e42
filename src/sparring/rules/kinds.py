"""What kind of game it is, and refusing work that its kind does not allow."""

from typing import TYPE_CHECKING, NamedTuple

from sparring.errors import UserError

if TYPE_CHECKING:
    from sparring.rules.contract import Game

ORDINALS = ("first", "second", "third", "fourth", "fifth", "sixth")
MOST_PLAYERS = len(ORDINALS)


class Kind(NamedTuple):
    players: int
    has_chance: bool
    has_scores: bool
    """Whether it has a `scores` rule of its own."""
    is_hidden: bool
    lowest: float
    """The least that a finished game can pay."""
    highest: float

    @property
    def is_zero_sum(self) -> bool:
        """Whether one player's score is known to be minus the other's, so that one number stands for both."""
        return self.players == 2 and not self.has_scores

    @property
    def is_classic(self) -> bool:
        """Two players who see everything, no chance, and only wins, draws and losses."""
        return self.is_zero_sum and not self.has_chance and not self.is_hidden

    @property
    def features(self) -> list[str]:
        """What keeps it from being classic, each to follow "the game has"."""
        found = {
            "one player" if self.players == 1 else f"{self.players} players": self.players != 2,
            "chance": self.has_chance,
            "scores": self.has_scores,
            "hidden information": self.is_hidden,
        }
        return [feature for feature, applies in found.items() if applies]

    @property
    def middle(self) -> float:
        return (self.lowest + self.highest) / 2

    @property
    def spread(self) -> float:
        """Learners work from -1 to 1. Such a value v stands for the score middle + spread x v."""
        return (self.highest - self.lowest) / 2


def require_classic(game: "Game", work: str, advice: str = "") -> None:
    """`work` begins the message, as in "The gumbel method"."""
    if features := game._kind.features:
        needs = "is only for two-player games with no chance, scores or hidden information"
        raise UserError(f"{work} {needs}, and {game.name} has {' and '.join(features)}. {advice}".strip())


def refuse_hidden(game: "Game", work: str, advice: str = "") -> None:
    if game.hidden:
        problem = f"{work} would look at what {game.name} hides from the player."
        raise UserError(f"{problem} {advice}".strip())


def kind_of(game: "Game") -> Kind:
    return game._kind
