"""Learning methods. A new one is a file here and a line in METHODS."""

from typing import Any

from sparring.methods.a2c import A2c
from sparring.methods.base import Method
from sparring.methods.gumbel import Gumbel
from sparring.methods.labels import Labels
from sparring.methods.lookahead import Lookahead
from sparring.methods.ppo import Ppo
from sparring.methods.reinforce import Reinforce

METHODS: dict[str, type[Method[Any]]] = {
    "lookahead": Lookahead,
    "reinforce": Reinforce,
    "a2c": A2c,
    "ppo": Ppo,
    "labels": Labels,
    "gumbel": Gumbel,
}
