"""The method of this format's run."""

import sparring


class RunningBaseline(sparring.Method):
    bonus = 0.05
    _baseline = 0.0

    def loss(self, batch):
        self._baseline = 0.9 * self._baseline + 0.1 * batch.returns.mean()
        advantages = batch.returns - self._baseline
        return -(advantages * batch.log_probabilities + self.bonus * batch.entropies).mean()
