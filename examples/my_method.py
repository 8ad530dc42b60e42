"""REINFORCE with the mean return as its baseline, and an entropy bonus.

sparring train connect4 --method examples/my_method.py --bonus 0.02
"""

import sparring


class MyMethod(sparring.Method):
    bonus = 0.05

    def loss(self, batch):
        advantages = batch.returns - batch.returns.mean()
        self.log(spread=advantages.std(), confidence=batch.log_probabilities.exp())
        policy_loss = -(advantages * batch.log_probabilities).mean()
        return policy_loss - self.bonus * batch.entropies.mean()
