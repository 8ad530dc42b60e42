"""The step of `table_step.py` in PyTorch, so that a pattern table learns alike on every device."""

import torch
from torch import Tensor

from sparring.arrays import Cells
from sparring.nets.base import StepSize
from sparring.nets.storage import Arrays
from sparring.nets.table_step import CENTRING, MOMENT_DECAY, grid_for
from sparring.nets.torch_modules import PatternNet
from sparring.nets.whitening import Whitening
from sparring.ranks import Ranks


class TorchTableStep:
    def __init__(self, module: PatternNet) -> None:
        self.module, self.table, ties = module, module.table, module.shape.ties
        self.moments = self.table.new_zeros(len(self.table), 2)
        self._whitening = Whitening(self.table.shape[1])
        self._twins, self._units, self._leaders, self._turns, self._is_leader = (
            torch.tensor(array.astype(int), device=self.table.device)
            for array in (*ties, *ties.sources(), ties.is_leader)
        )

    def state(self) -> Arrays:
        return {"rows": self.moments.cpu().numpy()} | self._whitening.state()

    def restore(self, state: Arrays) -> None:
        self._whitening.restore(state)
        if len(state["rows"]):  # Earlier versions saved none on a GPU.
            self.moments.copy_(torch.tensor(state["rows"]))

    def take(
        self, gradient: Tensor, error_sum: Tensor, cells: Cells, errors: Tensor, size: StepSize, ranks: Ranks
    ) -> float:
        """The gradients are means over all ranks; `cells` and `errors` are this rank's. Gives the norm."""
        uses, rate = self._uses_a_position(cells, ranks), size.of_table
        gradient = gradient.view_as(self.table).addr(uses, error_sum, alpha=-CENTRING)
        if size.whitening:
            self._whitening.follow(errors.cpu().numpy(), ranks)
            gradient @= torch.block_diag(*torch.from_numpy(self._whitening.matrices)).to(gradient.device)
        gradient, uses = self._at_leaders(gradient, uses)
        squares = gradient.square().sum(dim=1)
        news = torch.stack([squares, torch.full_like(squares, self.table.shape[1])], dim=1)
        self.moments = torch.where(uses[:, None] > 0, self.moments * MOMENT_DECAY + news, self.moments)
        steps = rate * (self.moments[:, 1] / (self.moments[:, 0] + 1e-20)).sqrt() / uses.clamp(min=1)
        self.table.sub_(gradient * steps[:, None])
        if grid := grid_for(rate):
            is_rounded = ((uses > 0) & (uses <= 1))[:, None]
            self.table.copy_(torch.where(is_rounded, (self.table / grid).round() * grid, self.table))
        if len(self._units) > 1:
            self.table.copy_(self.table[self._leaders].gather(1, self._units[self._turns]))
        return squares.sum().sqrt().item()

    def _at_leaders(self, gradient: Tensor, uses: Tensor) -> tuple[Tensor, Tensor]:
        """For each leader, the sum of its twins' gradients and the mean of their uses. Other rows get 0."""
        summed = torch.zeros_like(gradient)
        for twins, units in zip(self._twins.T, self._units, strict=True):
            summed.index_add_(1, units, gradient[twins])
        return summed * self._is_leader[:, None], uses[self._twins].mean(dim=1) * self._is_leader

    def _uses_a_position(self, cells: Cells, ranks: Ranks) -> Tensor:
        rows = self.module.rows_of(torch.from_numpy(cells).to(self.table.device)).flatten()
        uses = self.table.new_zeros(len(self.table)).index_add_(0, rows, self.table.new_ones(len(rows)))
        if ranks.size > 1:
            uses = torch.from_numpy(ranks.total(uses.cpu().numpy())).to(uses.device)
        return uses / int(ranks.total(len(cells))[0])
