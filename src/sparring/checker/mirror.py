"""Playing the image of every line of the sample under a declared symmetry."""

import numpy as np

from sparring.arrays import Ints, Mask, States
from sparring.checker.sample import Fault, Sample
from sparring.compiled.failures import RuleError
from sparring.rules.batch import final_scores, status, step, view
from sparring.rules.chance import by_chance, probabilities
from sparring.rules.naming import named_moves

NO_IMAGE = -1


class Mirror:
    def __init__(self, sample: Sample, number: int, cells: Ints, actions: Ints) -> None:
        self.sample, self.number, self._cells, self._actions = sample, number, cells, actions
        self.is_complete = False
        """Whether every line was played, and matched its image."""
        self._images = np.empty_like(sample.nodes.states)
        self._played = actions.argsort()[sample.nodes.actions]  # The action that led to each image.

    def play(self, start: States, rolls: Ints) -> Fault | None:
        """The first mismatch. `rolls` is the order of chance's actions that is tried first."""
        sample, nodes = self.sample, self.sample.nodes
        self._images[:1] = start
        for level in np.split(sample.by_depth, np.flatnonzero(np.diff(nodes.depths[sample.by_depth])) + 1):
            try:
                differences = self._advance(level, rolls)
            except RuleError:
                return next(filter(None, (self._failure_at(node, rolls) for node in level.tolist())))
            for what, differs in differences.items():
                for node in level[differs][:1].tolist():
                    if self._played[node] == NO_IMAGE and self._is_dealt_in_order(node):
                        return None
                    problem = f"a position and its image do not have matching {what}"
                    message = f"Symmetry {self.number} is false: {problem}."
                    return Fault("false-symmetry", message, sample.moves(node), self.moves(node))
        self.is_complete = True
        return None

    def moves(self, node: int) -> list[str] | None:
        """The moves to the image of a node, if the symmetry keeps the start."""
        actions = self._played[self.sample.nodes.line(node)[1:]].tolist()
        if NO_IMAGE in actions or not np.array_equal(self._images[0], self.sample.nodes.states[0]):
            return None
        return named_moves(self.sample.game, actions)

    def _advance(self, level: Ints, rolls: Ints) -> dict[str, Mask]:
        """Make the images of nodes at one depth, and compare them."""
        game, nodes = self.sample.game, self.sample.nodes
        if level[0] != 0:
            if len(rolled := level[nodes.by_chance[nodes.parents[level]]]):
                self._played[rolled] = self._matching_rolls(rolled, rolls.argsort()[nodes.actions[rolled]])
            if (lacks := self._played[level] == NO_IMAGE).any():
                return {"chances": lacks}
            self._images[level] = step(game, self._images[nodes.parents[level]], self._played[level])[0]
        return self._differences(level, self._images[level])

    def _matching_rolls(self, level: Ints, likeliest: Ints) -> Ints:
        """For nodes that chance led to, an action as probable that leads to the image.

        The declared order is the players'. Chance's actions may share their numbers, and mean other things.
        """
        game, nodes, rows = self.sample.game, self.sample.nodes, np.arange(len(level))
        before, found = self._images[nodes.parents[level]], np.full(len(level), NO_IMAGE)
        wanted = probabilities(game, nodes.states[nodes.parents[level]])[rows, nodes.actions[level]]
        as_probable = np.isclose(probabilities(game, before), wanted[:, None], atol=0)
        actions = likeliest
        while len(rows):
            tried, played = rows[as_probable[rows, actions]], actions[as_probable[rows, actions]]
            differences = self._differences(level[tried], step(game, before[tried], played)[0])
            del differences["legal moves"]  # That would be the fault of the declared order.
            found[tried] = np.where(np.any(list(differences.values()), axis=0), NO_IMAGE, played)
            as_probable[rows, actions] = False
            rows = np.flatnonzero((found == NO_IMAGE) & as_probable.any(axis=1))
            actions = as_probable[rows].argmax(axis=1)
        return found

    def _differences(self, level: Ints, images: States) -> dict[str, Mask]:
        """For each thing that must match between some nodes and their images, where it does not."""
        sample, game, nodes = self.sample, self.sample.game, self.sample.nodes
        seen, found, goes_on = view(game, images), status(game, images), sample.ongoing[level]
        paid = final_scores(game, nodes.states[level], nodes.outcomes[level])
        other_mover = (found.movers != nodes.movers[level]) | (
            by_chance(game, images) != nodes.by_chance[level]
        )
        return {
            "outcomes": found.outcomes != nodes.outcomes[level],
            "scores": ~goes_on & ~np.isclose(paid, final_scores(game, images, found.outcomes)).all(axis=1),
            "movers": goes_on & other_mover,
            "observations": goes_on & (seen.cells != nodes.cells[level][:, self._cells]).any(axis=1),
            "legal moves": sample.chooses[level]
            & (seen.masks != nodes.masks[level][:, self._actions]).any(axis=1),
        }

    def _failure_at(self, node: int, rolls: Ints) -> Fault | None:
        try:
            self._advance(np.array([node]), rolls)
        except RuleError as error:
            if not self.sample.nodes.by_chance[self.sample.nodes.parents[node]] and (
                mirrored := self.moves(node)
            ):
                return Fault(error.kind, str(error), mirrored)
            message = f"In the image under symmetry {self.number}: {error}"
            return Fault("false-symmetry", message, self.sample.moves(node))
        return None

    def _is_dealt_in_order(self, node: int) -> bool:
        """Chance may fill the board square by square before anyone chooses. Half a deal then has no image."""
        sample, nodes = self.sample, self.sample.nodes
        is_halfway = nodes.by_chance[nodes.line(node)].all()
        image = sample.looking_like(nodes.cells[:, self._cells])[node]
        return bool(is_halfway and (image < 0 or nodes.depths[image] != nodes.depths[node]))
