"""Writing an agent as one file to hand on: a compact agent, or one that runs without sparring."""

from dataclasses import dataclass
from pathlib import Path

from sparring.agents.file import compact_agent
from sparring.errors import UserError, unknown
from sparring.files import PathName, check_replaceable, user_path, write_atomically
from sparring.games import GameLike
from sparring.nets import NetLike
from sparring.players import PlayerLike, is_built_in
from sparring.players import player as find_player
from sparring.players.agent import AgentPlayer, SearchPlayer
from sparring.players.expectimax import ExpectimaxPlayer
from sparring.players.levels import Blurred
from sparring.players.pretrained import is_pretrained
from sparring.public import public

FORMATS = ("compact", "onnx", "kaggle", "html")


@dataclass(frozen=True)
class Exported:
    """The file that `export_agent` wrote, and its size."""

    path: Path
    format: str
    game: str
    bytes: int


@public
def export_agent(
    player: PlayerLike,
    format: str,
    out: PathName,
    game: GameLike | None = None,
    *,
    net: NetLike | None = None,
) -> Exported:
    """Write a trained agent to `out` as one file.

    The `format` `compact` is an agent file of at most 3 MB. The others run without sparring: `onnx`, and for
    Connect 4, `kaggle` and `html`. An existing file is replaced only if it is empty, or an earlier export in
    the same format.
    """
    if (kind := format.strip().lower()) not in FORMATS:
        raise unknown("format", format, FORMATS)
    path, signature = user_path(out), f"sparring export ({kind})"
    check_replaceable(path, signature, f"an earlier {kind} export")
    may_be_agent = is_pretrained(player) or not is_built_in(player)
    found = find_player(player, game, net=net) if may_be_agent else None
    if isinstance(found, SearchPlayer | ExpectimaxPlayer | Blurred):
        advice = f"Leave out what follows the @: {found.name.rpartition('@')[0]}"
        raise UserError(f"An export holds the network, but no tree search and no level. {advice}")
    if not isinstance(found, AgentPlayer):
        raise UserError(f"{player} has no network to export. Name a run folder or an agent file.")
    content = _content(kind, found, signature)
    write_atomically(path, content)
    return Exported(path, kind, found.game.name, len(content))


def _content(kind: str, player: AgentPlayer, signature: str) -> bytes:
    """The signature goes among the first bytes. Only the formats that need PyTorch import it."""
    if kind == "compact":
        return compact_agent(player.agent, signature=signature)
    from sparring.export.onnx_model import onnx_model
    from sparring.export.standalone import html_page, kaggle_file

    return {"onnx": onnx_model, "kaggle": kaggle_file, "html": html_page}[kind](player, signature)
