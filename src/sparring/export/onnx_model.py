"""Any agent as an ONNX model that describes its own input and outputs."""

import json
import logging
import tomllib
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stderr
from copy import deepcopy
from importlib.metadata import version
from importlib.resources import files
from importlib.util import find_spec
from io import StringIO
from textwrap import shorten

import torch
from torch import Tensor, nn

from sparring.agents.agent import Agent
from sparring.agents.file import StoredHead
from sparring.agents.policy_head import PieceHead
from sparring.agents.turn_head import TurnHead
from sparring.errors import UserError
from sparring.nets.base import Network
from sparring.nets.own_network import OwnNetwork
from sparring.nets.torch_modules import PatternNet, as_module
from sparring.players.agent import AgentPlayer
from sparring.rules.batch import starts, view
from sparring.rules.chance import by_chance
from sparring.rules.kinds import kind_of

OPSET, IR_VERSION = 18, 8  # They came out together, in ONNX 1.13. Its runtimes refuse a later IR version.


class _Lookup(PatternNet):
    """The pattern network without its rows of zeros, and without `embedding_bag`, which exports as a loop."""

    def pack(self) -> None:
        table = self.table.detach()
        kept = table.any(dim=1)
        self.places = (kept.cumsum(0) * kept).int()
        self.table = nn.Parameter(torch.cat([torch.zeros_like(table[:1]), table[kept]]))

    def sum_of(self, rows: Tensor) -> Tensor:
        return nn.functional.embedding(self.places[rows], self.table).sum(dim=1)


def _module_of(network: Network) -> nn.Module:
    if isinstance(network, OwnNetwork):
        return deepcopy(network.whole).cpu()
    module = as_module(network, _Lookup if network.shape.net == "pattern" else None)
    if isinstance(module, _Lookup):
        module.pack()
    return module


class _Model(nn.Module):
    """The network, averaged over the board's symmetries where the library's player averages."""

    def __init__(self, agent: Agent) -> None:
        super().__init__()
        self.network, shape = _module_of(agent.network), agent.network.shape
        self.has_value, self.kind = agent.head.has_values, kind_of(agent.game)
        self.logits = 0 if agent.head.looks_ahead else shape.outputs - self.has_value
        self.symmetric = agent.head.symmetric
        self.cell_orders, image_actions = (torch.tensor(table.astype(int)) for table in agent.symmetries)
        # Where each action's logit lies among the outputs of all the images, laid end to end.
        firsts = torch.arange(len(image_actions))[:, None] * shape.outputs
        self.logit_places = image_actions + firsts
        self.names = ["logits"] * bool(self.logits) + ["value"] * self.has_value
        self.names += ["values"] * (agent.head.looks_ahead and shape.outputs > 1) + ["raw"]

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        images = cells[:, self.cell_orders] if self.symmetric else cells[:, None]
        raw = self.network(images.flatten(0, 1)).unflatten(0, (-1, images.shape[1]))
        outputs = {"raw": raw[:, 0]}
        if not self.logits:
            values = self._as_scores(raw.tanh().mean(dim=1))
            outputs |= {"value": values[:, 0], "values": values}
        else:
            logits = raw.flatten(1)[:, self.logit_places] if self.symmetric else raw[:, :, : self.logits]
            value = self._as_scores(raw[:, :, -1].mean(dim=1).tanh())
            outputs |= {"logits": logits.mean(dim=1), "value": value}
        return tuple(outputs[name] for name in self.names)

    def _as_scores(self, values: Tensor) -> Tensor:
        return values * self.kind.spread + self.kind.middle if self.kind.has_scores else values


def onnx_model(player: AgentPlayer, signature: str) -> bytes:
    if not all(map(find_spec, ("onnx", "onnxscript"))):
        raise UserError("Exporting to ONNX needs onnx and onnxscript. Run: pip install 'sparring[onnx]'")
    from onnx.helper import set_model_props

    agent = player.agent
    model, start = _Model(agent).eval(), starts(agent.game, 2)  # A batch of 1 would be taken as fixed.
    if isinstance(agent.head, PieceHead):
        cells = agent.head.view.observe(start)[0]
    else:
        cells = agent.inputs(view(agent.game, start))
        if agent.network.shape.layout.by_chance:
            cells[:, -1] = by_chance(agent.game, start)
    with _hushed(), _explained(agent.network.own_class):
        program = torch.onnx.export(
            model,
            (torch.from_numpy(cells),),
            input_names=["cells"],
            output_names=model.names,
            dynamic_shapes=({0: "batch"},),
            opset_version=OPSET,
            verbose=False,
        )
    assert program
    proto = program.model_proto
    graph = proto.graph
    for part in (graph, *graph.node, *graph.input, *graph.output, *graph.initializer, *graph.value_info):
        part.ClearField("metadata_props")  # The exporter's notes hold paths of this computer.
    proto.ir_version = IR_VERSION
    proto.producer_name, proto.producer_version = signature, version("sparring")
    set_model_props(proto, _metadata(agent, model.names) | {"start": json.dumps(cells[0].tolist())})
    content: bytes = proto.SerializeToString()
    return content


def _metadata(agent: Agent, outputs: list[str]) -> dict[str, str]:
    game, layout, head = agent.game, agent.network.shape.layout, agent.head
    words = tomllib.loads((files("sparring.export") / "templates/onnx.toml").read_text("utf-8"))
    own_words = {
        "cells": game.observe.__doc__ or "As the game's `observe` writes them.",
        "actions": "As the game's `legal` numbers them.",
    }
    about = words["games"].get(game.name.partition(":")[0], own_words)
    by_piece, kind = isinstance(head, PieceHead), kind_of(game)
    if not head.looks_ahead:
        choosing = words["choosing_by_drawing" if game.hidden else "choosing_by_logits"]
    else:
        choosing = words["choosing_by_value" if kind.is_classic else "choosing_by_score"]
    return {
        "game": game.name,
        "net": agent.network.shape.net,
        "reading": StoredHead.of(head).model_dump_json(),
        "kinds": json.dumps(layout.kinds),
        "grid": json.dumps(layout.grid),
        "input.cells": words["cells"],
        "encoding": about["cells"]
        + (f" {about.get('pieces', '')}" if by_piece else "")
        + " One more cell holds the mover's number." * layout.by_mover
        + " The last cell is 1 if chance acts next, and otherwise 0." * layout.by_chance,
        "actions": about["actions"],
        **{f"output.{name}": words[name] for name in outputs},
        **({"output.logits": words["piece_logits"]} if by_piece else {}),
        "choosing": choosing + f" {words['whole_turns']}" * isinstance(head, TurnHead),
        "score_range": json.dumps([kind.lowest, kind.highest]),
    }


@contextmanager
def _explained(own_class: type | None) -> Iterator[None]:
    """Where a user's network cannot be traced, the exporter prints its whole graph, and pages of advice."""
    if own_class is None:
        yield
        return
    try:
        with redirect_stderr(StringIO()):
            yield
    except torch.onnx.OnnxExporterError as error:
        cause = shorten(str(error.__cause__ or error), 300)
        raise UserError(
            f"PyTorch cannot export {own_class.__name__} to ONNX: {cause}\n"
            "The usual cause is an `if` or a loop in forward that depends on a tensor's values."
        ) from error


@contextmanager
def _hushed() -> Iterator[None]:
    """The exporter warns of its own insides, and of packages that these networks do not use."""
    logger = logging.getLogger("torch.onnx")
    level = logger.level
    logger.setLevel(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logger.setLevel(level)
