"""Why-not on a SASRec, trained here on MovieLens-100k, beside a plain beam search."""

import numpy as np
import torch
from torch import nn

import whyrec
from tests.benchmarks.whole_request import read_movielens

_WINDOW, _WIDTH, _TARGETS, _USERS_A_TARGET = 30, 32, (50, 411, 630, 1305), 10


class SasRec(nn.Module):
    def __init__(self, count):
        super().__init__()
        self.items, self.places = nn.Embedding(count, _WIDTH, 0), nn.Embedding(_WINDOW, _WIDTH)
        for table in (self.items, self.places):
            nn.init.normal_(table.weight, std=0.05)
        layer = nn.TransformerEncoderLayer(_WIDTH, 1, 2 * _WIDTH, 0.2, batch_first=True)
        self.blocks = nn.TransformerEncoder(layer, 2, enable_nested_tensor=False)
        self.norm = nn.LayerNorm(_WIDTH)

    def states(self, padded):
        mask = nn.Transformer.generate_square_subsequent_mask(_WINDOW)
        return self.blocks(self.norm(self.items(padded) + self.places.weight), mask, is_causal=True)

    @torch.no_grad()
    def scores(self, histories):
        parts = _padded(histories, _WINDOW).split(256)
        return (torch.cat([self.states(p)[:, -1] for p in parts]) @ self.items.weight.T).numpy()


def _padded(histories, length):
    return torch.tensor([(0,) * (length - len(h)) + tuple(h[-length:]) for h in histories])


def _trained(histories, count):
    torch.manual_seed(0)
    model = SasRec(count)
    optimiser = torch.optim.Adam(model.parameters(), 5e-3)
    pieces = _padded(
        [h[:end] for h in histories for end in range(len(h), 1, -_WINDOW)], _WINDOW + 1
    )
    for _ in range(20):
        for batch in pieces[torch.randperm(len(pieces))].split(64):
            real = batch[:, :-1] > 0
            logits = model.states(batch[:, :-1])[real] @ model.items.weight.T
            optimiser.zero_grad()
            nn.functional.cross_entropy(logits, batch[:, 1:][real]).backward()
            optimiser.step()
    return model.eval()


def _leads(model, histories, target):
    """The target's lead over its best rival, as each history is served."""
    scores = model.scores(histories)
    own = scores[:, target].copy()
    for row, history in zip(scores, histories, strict=True):
        row[[0, target, *history]] = -np.inf
    return own - scores.max(1)


def _beam_search(model, history, target, count):
    """Every film as the next event, then a beam of 4 over the best 200, up to three additions."""
    pool = [film for film in range(1, count) if film != target and film not in history]
    beam = [history]
    for size in (1, 2, 3):
        tried = [[*one, film] for one in beam for film in pool if film not in one]
        leads = _leads(model, tried, target)
        if leads.max() > 0:
            return size
        order = np.argsort(-leads)
        beam, pool = (
            [tried[n] for n in order[:4]],
            [pool[n] for n in order[:200]] if size == 1 else pool,
        )
    return 0


def sequence(raw):
    rows, items, _ = read_movielens(raw)
    histories = rows.groupby("user_id").item_id.agg(list).to_dict()
    model, draw = _trained(histories.values(), len(items) + 1), np.random.default_rng(0)

    def recommender(queries, films):
        return model.scores([query.history for query in queries])[:, films.item_id]

    run = whyrec.from_frames(rows, items[["item_id"]], recommender=recommender, top_k=1)
    ours, theirs, false = [], [], 0
    for target in _TARGETS:
        lacking = [u for u, h in histories.items() if target not in h]
        for user in draw.choice(lacking, _USERS_A_TARGET, replace=False).tolist():
            history, result = histories[user], run.explain(user, target, "history", budget=10_000)
            if result.recommended:
                continue
            removed = {edit.before for edit in result.edits}
            edited = [film for film in history if str(film) not in removed]
            edited += [int(edit.after) for edit in result.edits if edit.after]
            false += result.verified and not _leads(model, [edited], target)[0] > 0
            ours.append(result.size)
            theirs.append(_beam_search(model, history, target, len(items) + 1))
        print(f"  up to film {target}: ours {ours}, the beam {theirs}", flush=True)
    for name, sizes in (("whyrec", np.array(ours)), ("the beam search", np.array(theirs))):
        within = sizes[(sizes > 0) & (sizes <= 3)]
        print(f"  {name}: {len(within)} of {len(sizes)} within 3, in {within.mean():.2f} changes")
    print(f"  false on replay: {false}")
