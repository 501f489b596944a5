"""The paper's methods in their plain form: one pair at a time, through the whole network."""

import numpy as np
import torch

from whyrec import Case
from whyrec.paper.encoder._encoded_items import item_vector
from whyrec.paper.methods._counter import lowerable
from whyrec.paper.methods._genetic import fitness
from whyrec.paper.network._network import Network


class Plain:
    """Each method returns the positions that it edits, or nothing."""

    def __init__(self, setup):
        self.setup, self.fast, self.items = setup, setup.vectors, setup.items
        self.network = Network(self.items.vectors.shape[1]).requires_grad_(False)
        self.network.load_state_dict(
            {k: torch.tensor(v) for k, v in self.fast.head.weights.items()}
        )

    def _logit(self, pair):
        user = torch.tensor(self.fast.user_vector(pair.user.query))
        return lambda items: self.network(user.expand_as(items), items)

    def _of_weights(self, pair):
        """A function from word weights to item vectors."""
        fields = [torch.tensor(words) for words in self.items.word_vectors(pair.item)]
        rest = torch.tensor(self.items.vectors[pair.item, self.items.tabular_columns])

        def vector(weights):
            parts = zip(weights.split([len(field) for field in fields], -1), fields, strict=True)
            means = [w @ words / w.sum(-1, keepdim=True).clamp_min(1e-6) for w, words in parts]
            return torch.cat([*means, rest.expand(*weights.shape[:-1], -1)], -1)

        return vector, sum(map(len, fields))

    def logits_without(self, pair, removed):
        """`removed` has a row of flags for each set of words."""
        vector, count = self._of_weights(pair)
        return self._logit(pair)(vector(torch.tensor(1.0 - removed[:, :count]).float())).numpy()

    def _descend(self, pair, settings, start, loss, bounds, choose, place, most):
        logit, values, best, previous = self._logit(pair), start.requires_grad_(), (), ()
        optimiser = torch.optim.SGD([values], settings.learning_rate)
        for _ in range(settings.steps):
            optimiser.zero_grad()
            loss(values, logit).backward()
            optimiser.step()
            with torch.no_grad():
                values.clamp_(*bounds)
                choice = choose(values)
                edited = tuple(choice.nonzero()[:, 0].tolist())
                is_new, previous = choice.tolist() != previous, choice.tolist()
                if is_new and 0 < len(edited) <= most and pair.gap(float(logit(place(choice)))) < 0:
                    best, most = edited, len(edited) - 1
        return best

    def _hinge(self, pair, logit, settings):
        margin = float(self.fast.to_probability(pair.margin))
        return settings.hinge_weight * (settings.alpha + logit.sigmoid() - margin).relu()

    def counter_text(self, pair, settings):
        vector, count = self._of_weights(pair)

        def loss(weights, logit):
            return settings.gamma * (1 - weights).sum() + self._hinge(
                pair, logit(vector(weights)), settings
            )

        return self._descend(
            pair,
            settings,
            torch.ones(count),
            loss,
            (0, 1),
            lambda weights: weights < settings.threshold,
            lambda removed: vector((~removed).float()),
            count - 1,
        )

    def counter(self, pair, settings):
        quality = torch.tensor(self.items.vectors[pair.item])
        floor, columns = (
            torch.zeros_like(quality),
            lowerable(Case(self.setup, pair), list(self.items.tabular.fields)),
        )
        floor[columns] = -quality[columns]

        def loss(delta, logit):
            size = (delta**2).sum() - settings.gamma * delta.sum()
            return size + self._hinge(pair, logit(quality + delta), settings)

        return self._descend(
            pair,
            settings,
            torch.zeros_like(quality),
            loss,
            (floor, torch.zeros_like(floor)),
            lambda delta: delta * (delta < -settings.threshold),
            lambda delta: quality + delta,
            len(quality),
        )

    def genetic(self, pair, settings):
        (vector, count), logit = self._of_weights(pair), self._logit(pair)
        draw, size = Case(self.setup, pair, "plain").rng, settings.population
        genes, best, top = draw.random((size, count)) < settings.gene_on, (), 0
        for generation in range(1, settings.max_generations + 1):
            logits = logit(vector(torch.tensor(genes).float())).numpy()
            crossing = genes[(pair.gap(logits) < 0) & genes.any(1) & ~genes.all(1)]
            if len(crossing) and count - crossing.sum(1).max() < (len(best) or count):
                best = tuple(np.flatnonzero(~crossing[crossing.sum(1).argmax()]))
            fit = fitness(
                self.fast.to_probability(logits) - self.fast.to_probability(pair.margin),
                genes.mean(1),
                settings,
            )
            top = max(top, fit.max())
            if generation >= settings.generations and top > settings.good_fitness:
                break
            first, second = np.split(genes[draw.choice(size, size, p=fit / fit.sum())], 2)
            cuts = draw.integers(1, max(2, count), size // 2) * (
                draw.random(size // 2) < settings.crossover
            )
            swap = np.arange(count) < cuts[:, None]
            genes = np.vstack([np.where(swap, second, first), np.where(swap, first, second)])
            mutants = np.flatnonzero(draw.random(size) < settings.mutation)
            for row in mutants[: int(settings.mutated_population * size)]:
                flips = draw.integers(1, max(1, int(settings.mutated_genes * count)) + 1)
                genes[row, draw.integers(count, size=flips)] ^= True
        return best

    def gumbel(self, pair, settings):
        """Words only, each with its five candidates."""
        setup, allowed = self.setup, Case(self.setup, pair).allowed
        offers = setup.replacements([(allowed, n) for n in range(len(allowed.words))])
        swapped = iter(setup.replacement_vectors([(allowed, e) for o in offers for e, _ in o]))
        fields = self.items.word_vectors(pair.item)
        options = np.repeat(np.concatenate(fields)[:, None], 6, axis=1)
        fluency = np.zeros((len(options), 6), np.float32)
        for n, offer in enumerate(offers):
            for option, (_, value) in enumerate(offer, 1):
                options[n, option], fluency[n, option] = next(swapped), max(value, 0.01)
        fluency[:, 0] = fluency.max(1)
        options, fluency = torch.tensor(options), torch.tensor(fluency)
        rest = torch.tensor(item_vector(self.items.tabular, [], allowed.listing))
        original = torch.eye(6)[0].expand(len(options), 6)

        def vector(shares):
            words = torch.einsum("wo,wod->wd", shares, options).split([len(f) for f in fields])
            return torch.cat([*(field.sum(0) / max(len(field), 1) for field in words), rest])

        def loss(logits, logit):
            shares = torch.nn.functional.gumbel_softmax(logits, settings.temperature)
            hinge = (
                settings.hinge_weight
                * (settings.alpha + logit(vector(shares)) - pair.margin).relu()
            )
            return (
                hinge
                + settings.beta / (shares * fluency).sum()
                + settings.gamma * (shares - original).abs().sum()
            )

        torch.manual_seed(0)
        return self._descend(
            pair,
            settings,
            original * settings.original_logit,
            loss,
            (-1e4, 1e4),
            lambda logits: logits.argmax(1),
            lambda choice: vector(torch.eye(6)[choice]),
            len(options),
        )


def positions(setup, pair, edits):
    """Edits as the plain forms give them: the numbers of their words or aspects."""
    columns, words = list(setup.items.tabular.fields), Case(setup, pair).allowed.positions
    return tuple(
        columns.index(e.field) if e.kind == "aspect" else words[e.field, e.start] for e in edits
    )
