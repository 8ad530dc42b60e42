"""What ranks exchange for each update, and where their time goes. It is the basis of the scaling estimate.

torchrun --standalone --nproc-per-node 2 benchmarks/ranks.py
"""

from collections import Counter
from time import perf_counter

import torch

import sparring
from sparring import ranks as exchanging
from sparring.nets.table_step import TableStep
from sparring.training.config import settings_for
from sparring.training.trainer import Trainer

SECONDS = 8
sums = Counter()


def counted(function, name):
    def call(*arguments, **keywords):
        began, exchanged = perf_counter(), sums["exchange"]
        result = function(*arguments, **keywords)
        inner_exchanges = sums["exchange"] - exchanged
        sums.update({name: perf_counter() - began - inner_exchanges, f"{name} calls": 1})
        if name == "exchange":
            sums["bytes"] += arguments[0].nbytes
        return result

    return call


def measure(ranks, method, net):
    game = sparring.game("connect4")
    trainer = Trainer(game, settings_for(game, {"method": method, "net": net}), ranks)
    trainer.counts.games, trainer.counts.steps = 10**6, 2 * 10**7  # Past the small first batches.
    for _ in range(10):
        trainer.advance()
    sums.clear()
    first, began = trainer.counts.steps, perf_counter()
    while not ranks.total(int(perf_counter() - began > SECONDS))[0]:
        sums["updates"] += len(trainer.advance().logged)
    seconds, updates = perf_counter() - began, sums["updates"]
    times = (f"{1000 * part / updates:.1f} ms" for part in (seconds, sums["exchange"], sums["table"]))
    sizes = f"{sums['bytes'] / updates / 1000:,.0f} kB", f"{sums['exchange calls'] / updates:.1f}"
    return f"{method}, {net}", f"{(trainer.counts.steps - first) / seconds:,.0f}", *sizes, *times


if __name__ == "__main__":
    torch.set_num_threads(1)
    exchanging._exchange = counted(exchanging._exchange, "exchange")
    TableStep.take = counted(TableStep.take, "table")
    ranks = exchanging.Ranks()
    rows = [
        ("run", "steps a second", "sent by a rank", "exchanges", "an update", "exchanging", "table step"),
        ("---",) * 7,
        measure(ranks, "lookahead", "pattern"),
        measure(ranks, "reinforce", "mlp"),
    ]
    for row in rows * ranks.leads:
        print(f"| {' | '.join(row)} |")
