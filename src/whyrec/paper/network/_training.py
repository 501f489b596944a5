"""Train the network, stopping early on validation."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from itertools import islice

import numpy as np
import torch

from whyrec.core import WhyrecError, generator
from whyrec.data import Histories
from whyrec.paper._settings import Checkpoint, Recipe
from whyrec.paper.network._heads import NetworkHead
from whyrec.paper.network._history_means import means_without_each
from whyrec.paper.network._network import Coordinates, Network
from whyrec.paper.network._steps import step_for
from whyrec.paper.network._validation import Validation
from whyrec.paper.network._vectors import mean_of_history
from whyrec.ranking import ListRule
from whyrec.runtime import progress, tensor


@dataclass
class Trainer:
    vectors: np.ndarray
    text_width: int
    histories: Histories
    recipe: Recipe
    rule: ListRule
    device: str = "cpu"
    fixed_users: Mapping[str, np.ndarray] | None = None

    def __post_init__(self) -> None:
        if not (self.vectors != self.vectors[0]).any():
            raise WhyrecError(
                "The items have no feature that tells them apart. Check features.text and"
                " features.tabular, and that the items have text, categories or numbers."
            )
        recipe = self.recipe
        self._space = Coordinates.fit(
            self.vectors, self.text_width, recipe.standardise, recipe.components
        )
        self._items = self._space.apply(self.vectors)
        self._half_life = recipe.half_life or None
        self._user_centre = self._space.centre
        if self.fixed_users is not None and recipe.standardise:
            self._user_centre = np.mean([self.fixed_users[u] for u in self.histories.user_ids], 0)

    def train(self, on_epoch: Callable[[int, float], None] | None = None) -> Checkpoint:
        """Choose the number of epochs on validation; with `refit`, train that long on both."""
        recipe = self.recipe
        if not self.histories.measured_ids:
            return self._train_unmeasured()
        validate = self._validator()
        curve: list[dict[str, float]] = []
        best, best_epoch, weights = -np.inf, 0, {}
        epochs = islice(self._epochs(with_validation=False), recipe.epochs)
        # The bar has no total, since the limit may be far beyond where validation stops it.
        bar = progress(epochs, "Training until validation stops improving", "epochs")
        for epoch, (network, loss) in enumerate(bar, 1):
            measures = validate(network)
            curve.append({"epoch": epoch, "loss": loss, **measures})
            if on_epoch:
                on_epoch(epoch, measures["objective"])
            if measures[recipe.stop_on] > best:
                best, best_epoch = measures[recipe.stop_on], epoch
                weights = self._space.fold(network, self._user_centre)
            elif epoch - best_epoch >= recipe.patience:
                break
        refit = recipe.refit and self.histories.target == "test"
        if refit:
            epochs = islice(self._epochs(with_validation=True), best_epoch)
            *_, (network, _) = progress(epochs, "Refitting", "epochs", best_epoch)
            weights = self._space.fold(network, self._user_centre)
        return self._checkpoint(weights, refit, best_epoch, curve)

    def _train_unmeasured(self) -> Checkpoint:
        """A shop that is too small to hold items out has no validation to stop on."""
        count = min(self.recipe.epochs, self.recipe.patience)
        *_, (network, _) = islice(self._epochs(with_validation=True), count)
        return self._checkpoint(self._space.fold(network, self._user_centre), True, count, [])

    def _checkpoint(
        self,
        weights: dict[str, np.ndarray],
        refit: bool,
        epochs: int,
        curve: list[dict[str, float]],
    ) -> Checkpoint:
        about = {
            "name": "network",
            "with_validation": refit,
            "half_life": self._half_life,
            "settings": self.recipe.model_dump(),
            "best_epoch": epochs,
            "curve": curve,
        }
        return Checkpoint(weights, about)

    def _user(self, user_id: str, history: np.ndarray) -> np.ndarray:
        if self.fixed_users is None:
            return mean_of_history(self._items, history, self._half_life)
        return self._space.apply(self.fixed_users[user_id], self._user_centre)

    def _examples(self, histories: list[np.ndarray]) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """For each positive: its user's number, the user's vector for it, and the item."""
        owners, users, positives = [], [], []
        for owner, history in enumerate(histories):
            if self.recipe.user_items == "all" or self.fixed_users is not None:
                user = self._user(self.histories.user_ids[owner], history)
                vectors, usable = np.tile(user, (len(history), 1)), np.ones(len(history), bool)
            else:
                vectors, usable = means_without_each(
                    self._items[history], self.recipe.user_items == "earlier", self._half_life
                )
            owners.append(np.full(len(vectors), owner))
            users.append(vectors)
            positives.append(history[usable])
        if not sum(map(len, owners)):
            raise WhyrecError(
                "No user has two training items. Lower split.held_out, or set"
                " training.user_items=all."
            )
        return np.concatenate(owners), np.concatenate(users), np.concatenate(positives)

    def _epochs(self, with_validation: bool) -> Iterator[tuple[Network, float]]:
        recipe, user_ids = self.recipe, self.histories.user_ids
        histories = [self.histories.past(user_id, with_validation) for user_id in user_ids]
        owners, user_vectors, positives = self._examples(histories)
        counts = np.bincount(np.concatenate(histories), minlength=len(self._items))
        sampler = NegativeSampler(
            [self.histories.items(user_id) for user_id in user_ids], counts**recipe.popularity_power
        )
        users, items = tensor(user_vectors).to(self.device), tensor(self._items).to(self.device)
        draw = generator("training", self.rule.seed)
        network = Network(items.shape[1], int(draw.integers(2**62)))
        if recipe.similarity_start:
            gain = float(items.std() / users.std().nan_to_num(1).clamp_min(1e-6))
            network.start_as_similarity(items.std(0).cpu(), gain)
        network.to(self.device)
        step = step_for(network, recipe)
        if recipe.optimiser == "sgd" and not recipe.weight_decay:
            # Where items have only a title, two thirds of the columns are 0 and teach nothing.
            width = int((users.any(0) | items.any(0)).nonzero().max()) + 1
            users, items = users[:, :width].contiguous(), items[:, :width].contiguous()
        # A small corpus still gets enough steps an epoch.
        batch_size = min(recipe.batch_size, max(8, len(owners) // 32))
        while True:
            lists = torch.from_numpy(np.c_[positives, sampler.draw(owners, recipe.negatives, draw)])
            total = 0.0
            for batch in torch.from_numpy(draw.permutation(len(owners))).split(batch_size):
                listed = lists[batch]
                counted = (listed >= 0).to(items)
                total += step(users[batch], items[listed], counted) * len(batch)
            if not np.isfinite(total):
                raise WhyrecError("Training diverged. Lower training.learning_rate.")
            yield network, total / len(owners)

    def _validator(self) -> Callable[[Network], dict[str, float]]:
        histories = self.histories.without_test()
        validation = Validation(histories, self.rule, len(self._items), with_validation=False)
        users = np.stack([self._user(u, histories.items(u, "train")) for u in validation.user_ids])

        def validate(network: Network) -> dict[str, float]:
            head = NetworkHead({k: v.cpu().numpy() for k, v in network.state_dict().items()})
            return validation.measure(head, users, self._items)

        return validate


class NegativeSampler:
    """Draws items in proportion to `weights`, never one that the user has in any split."""

    def __init__(self, known: list[np.ndarray], weights: np.ndarray) -> None:
        self._count = len(weights)
        self._chances = weights / weights.sum()
        self._known = np.sort(
            np.concatenate([n * self._count + items for n, items in enumerate(known)])
        )

    def draw(self, owners: np.ndarray, each: int, draw: np.random.Generator) -> np.ndarray:
        """-1 stands where a user has nearly every item that could be drawn."""
        result = np.full(len(owners) * each, -1)
        base = np.repeat(owners, each) * self._count
        wanted = np.arange(len(result))
        for _ in range(50):
            items = draw.choice(self._count, len(wanted), p=self._chances)
            keys = base[wanted] + items
            taken = self._known[np.searchsorted(self._known, keys) % len(self._known)] == keys
            result[wanted[~taken]] = items[~taken]
            if not len(wanted := wanted[taken]):
                break
        return result.reshape(-1, each)
