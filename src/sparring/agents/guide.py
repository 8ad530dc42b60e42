"""An agent as the guide of a search."""

import threading
from typing import NamedTuple

import numpy as np

from sparring.agents.agent import Agent, Head
from sparring.agents.options import Options, Query, write_input
from sparring.arrays import Cells, States
from sparring.compiled.jit import inlined
from sparring.compiled.records import NeedsPython, fused, kernel_methods
from sparring.nets.base import Runner
from sparring.rules.calls import Rules
from sparring.search.guided.thinking import Guidance
from sparring.search.guided.walker import Guide, Leaves

MOST_LEAVES = 1024  # in one pass
COMPILED_BYTES, PYTHON_BYTES = 2**21, 2**25  # A network that runs in Python needs large batches.


@kernel_methods
class AgentGuide(NamedTuple):
    head: Head
    network: Runner
    options: Options
    cells: Cells  # the leaves' own, which a head that looks ahead has no use for
    images: int

    @fused
    def evaluate(self, rules: Rules, leaves: Leaves, count: int) -> None:
        states, cells = leaves.states[:count], self.cells[:count]
        _observe(rules, states, self.options.observed, cells)
        self.head.evaluate(self.network, Query(rules, states, cells, self.images, False), self.options)


class _GuideInPython(AgentGuide, NeedsPython):
    pass


@inlined
def _observe(rules: Rules, states: States, observed: int, cells: Cells) -> None:
    for row in range(len(cells)):
        write_input(rules, states[row], observed, cells[row])


def guidance_of(agent: Agent) -> Guidance:
    head, symmetries, of_thread = agent.head, agent.symmetries.cells, threading.local()
    is_compiled = not any(isinstance(part, NeedsPython) for part in (head, agent.network.runner()))
    # Averaging over more costs too much depth, and a tied network values its images almost alike.
    images = len(symmetries) if len(symmetries) <= 2 and not agent.network.shape.tied_by else 1

    def for_thread() -> tuple[Guide, Leaves]:
        if not hasattr(of_thread, "parts"):
            options = agent.room_for(MOST_LEAVES, COMPILED_BYTES if is_compiled else PYTHON_BYTES)
            room = len(options.values)
            states = np.empty((room, len(agent.game.start_state)), np.int64)
            cells = np.empty((0 if head.looks_ahead else room, symmetries.shape[1]), np.uint8)
            known = options.action_values[: None if head.looks_ahead else 0]
            kind = AgentGuide if is_compiled else _GuideInPython
            of_thread.parts = (
                kind(head, agent.network.runner(), options, cells, images),
                Leaves(states, options.starts, options.actions, options.logits, known, options.values),
            )
        parts: tuple[Guide, Leaves] = of_thread.parts
        return parts

    return Guidance(head.search_settings(), for_thread, is_compiled)
