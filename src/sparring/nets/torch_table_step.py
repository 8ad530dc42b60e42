"""The step of `table_step.py` in PyTorch, so that a pattern table learns alike on every device."""

import torch
from torch import Tensor

from sparring.arrays import Cells
from sparring.nets.table_step import CENTRING, MOMENT_DECAY, grid_for
from sparring.nets.torch_modules import PatternNet
from sparring.ranks import Ranks


class TorchTableStep:
    def __init__(self, module: PatternNet) -> None:
        self.module, self.table = module, module.table
        self.moments = self.table.new_zeros(len(self.table), 2)

    def take(self, gradient: Tensor, error_sum: Tensor, cells: Cells, rate: float, ranks: Ranks) -> float:
        """The gradients are means over all ranks, and `cells` this rank's minibatch. Gives the norm."""
        uses = self._uses_a_position(cells, ranks)
        gradient = gradient.view_as(self.table).addr(uses, error_sum, alpha=-CENTRING)
        squares = gradient.square().sum(dim=1)
        news = torch.stack([squares, torch.full_like(squares, self.table.shape[1])], dim=1)
        self.moments = torch.where(uses[:, None] > 0, self.moments * MOMENT_DECAY + news, self.moments)
        steps = rate * (self.moments[:, 1] / (self.moments[:, 0] + 1e-20)).sqrt() / uses.clamp(min=1)
        self.table.sub_(gradient * steps[:, None])
        if grid := grid_for(rate):
            is_rounded = ((uses > 0) & (uses <= 1))[:, None]
            self.table.copy_(torch.where(is_rounded, (self.table / grid).round() * grid, self.table))
        return squares.sum().sqrt().item()

    def _uses_a_position(self, cells: Cells, ranks: Ranks) -> Tensor:
        rows = self.module.rows_of(torch.from_numpy(cells).to(self.table.device)).flatten()
        uses = self.table.new_zeros(len(self.table)).index_add_(0, rows, self.table.new_ones(len(rows)))
        if ranks.size > 1:
            uses = torch.from_numpy(ranks.total(uses.cpu().numpy())).to(uses.device)
        return uses / int(ranks.total(len(cells))[0])
