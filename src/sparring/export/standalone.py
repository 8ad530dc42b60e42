"""The Kaggle file and the offline page: a Connect 4 agent's weights, with the little code that plays them."""

from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from sparring.agents.file import COMPACT_BYTES, StoredHead
from sparring.agents.snapshots import SNAPSHOTS
from sparring.errors import UserError
from sparring.export.portable import Portable, portable
from sparring.files import user_path
from sparring.games.connect4 import Connect4
from sparring.nets.compact import fitted
from sparring.players.agent import AgentPlayer
from sparring.training.run import AGENT

MOST_NUMBERS = 2**24  # At most 90 MB as text.
MOST_MULTIPLICATIONS = 2 * 10**9  # For one move.


def kaggle_file(player: AgentPlayer, signature: str) -> bytes:
    code = (files("sparring.export") / "templates/connectx.py").read_text("utf-8")
    heading = f"# Written by {signature}. Exporting again replaces this file."

    def write(room: int) -> bytes:
        description, packed = _contents(player, "kaggle", room)
        return f'{heading}\n{code}\n\nMODEL.update(load({description!r}, "{packed}"))\n'.encode()

    return fitted(write, COMPACT_BYTES)


def html_page(player: AgentPlayer, signature: str) -> bytes:
    environment = Environment(
        loader=PackageLoader("sparring.export"), autoescape=True, undefined=StrictUndefined
    )

    def write(room: int) -> bytes:
        description, packed = _contents(player, "html", room)
        page = environment.get_template("page.html").render(
            signature=signature, name=_short_name(player.name), description=description, packed=packed
        )
        return page.encode(errors="replace")  # A folder's name need not be valid Unicode.

    return fitted(write, COMPACT_BYTES)


def _contents(player: AgentPlayer, kind: str, room: int) -> tuple[dict[str, Any], str]:
    game, head = player.game, player.agent.head
    if type(game) is not Connect4:  # A subclass may have other rules.
        raise UserError(
            f"The {kind} format is only for Connect 4, and {player.name} plays {game.name}. "
            "Any agent exports as onnx."
        )
    if player.agent.network.own_class:
        raise UserError(f"The {kind} format cannot run a network of your own. Any agent exports as onnx.")
    network = portable(player.agent.network, room * 3 // 4)  # Base64 writes three bytes as four.
    _check_limits(player, network, kind)
    description = StoredHead.of(head).model_dump() | {
        "rows": game.board[0],
        "columns": game.board[1],
        "shapes": [list(array.shape) for array in network.arrays],
        "residual": [layer.residual for layer in network.layers],
    }
    return description, network.packed()


def _check_limits(player: AgentPlayer, network: Portable, kind: str) -> None:
    head = player.agent.head
    positions_a_move = (player.game.actions if head.looks_ahead else 1) * (1 + head.symmetric)
    for count, limit, what in (
        (sum(array.numel() for array in network.arrays), MOST_NUMBERS, "numbers to store"),
        (network.multiplications * positions_a_move, MOST_MULTIPLICATIONS, "multiplications a move"),
    ):
        if count > limit:
            raise UserError(
                f"{player.name} has {count:,} {what}, and the {kind} format's limit is {limit:,}. "
                "Train a smaller network, or export as onnx."
            )


def _short_name(name: str) -> str:
    """The page goes to others, so it has the run's name and not its path."""
    path = user_path(name).resolve()
    if path.parent.name == SNAPSHOTS:
        return path.parents[1].name
    return path.parent.name if path.name == AGENT else path.name.removesuffix(".safetensors")
