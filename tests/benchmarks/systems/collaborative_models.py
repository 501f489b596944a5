"""Orders and ratings, and recommenders for them that share no code with whyrec."""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.sparse import csr_matrix


def read_frames(folder, least_rating=4, repeats=False):
    """Online Retail without returns or anonymous lines, or MovieLens's good ratings."""
    folder = Path(folder)
    if (folder / "ratings.csv").exists():
        rows = pd.read_csv(folder / "ratings.csv").query("rating >= @least_rating")
        rows = rows.rename(columns={"userId": "user_id", "movieId": "item_id"})
        items = pd.read_csv(folder / "movies.csv").rename(columns={"movieId": "item_id"})
        items = items[items.item_id.isin(rows.item_id)]
    else:
        rows = pd.read_csv(next(folder.glob("*.csv*")), dtype={"StockCode": str})
        rows = rows.dropna(subset="CustomerID").query("Quantity > 0")
        rows = rows.rename(columns={"CustomerID": "user_id", "StockCode": "item_id"})
        rows = rows.assign(timestamp=pd.to_datetime(rows.InvoiceDate), title=rows.Description)
        items = rows.drop_duplicates("item_id")
    rows = rows.sort_values("timestamp", kind="stable")
    rows = rows if repeats else rows.drop_duplicates(["user_id", "item_id"])
    return rows[["user_id", "item_id", "timestamp"]], items[["item_id", "title"]]


class _OnHistories:
    """`scores` takes lists of item numbers, oldest first."""

    reads_listing = False

    def __init__(self, rows, items):
        self.index = pd.Index(items.item_id)
        self.number = {item_id: n for n, item_id in enumerate(self.index)}
        self.histories = {
            user: self.index.get_indexer(own) for user, own in rows.groupby("user_id").item_id
        }
        self.fit(self.matrix(list(self.histories.values())))

    def matrix(self, histories):
        ends = np.cumsum([0, *map(len, histories)])
        columns = np.concatenate(histories).astype(np.int32)
        shape = len(histories), len(self.index)
        return csr_matrix((np.ones(ends[-1], np.float32), columns, ends), shape)

    def __call__(self, queries, items):
        histories = [[self.number[item_id] for item_id in query.history] for query in queries]
        return self.scores(histories)[:, self.index.get_indexer(items.item_id)]


class PlainEase(_OnHistories):
    additive, ridge = True, 300

    def fit(self, matrix):
        inverse = np.linalg.inv(
            (matrix.T @ matrix).toarray() + self.ridge * np.eye(len(self.index))
        )
        self.weights = (-inverse / inverse.diagonal()).astype(np.float32)
        np.fill_diagonal(self.weights, 0)

    def scores(self, histories):
        return self.matrix(histories) @ self.weights


class ImplicitAls(_OnHistories):
    def fit(self, matrix):
        from implicit.cpu.als import AlternatingLeastSquares

        self.model = AlternatingLeastSquares(64, regularization=0.05, alpha=2, random_state=0)
        self.model.fit(matrix, show_progress=False)

    def scores(self, histories):
        users = self.model.recalculate_user(np.arange(len(histories)), self.matrix(histories))
        return users @ self.model.item_factors.T

    def own_order(self, history, item):
        """The history by the contributions that implicit's `explain` gives."""
        _, parts, _ = self.model.explain(0, self.matrix([history]), item, N=len(history))
        return [number for number, _ in parts]


class Autoencoder(_OnHistories):
    """A denoising autoencoder of a normalised history, with a tanh layer of 200."""

    def fit(self, matrix):
        import torch

        torch.manual_seed(0)
        rows, nn = torch.tensor(matrix.toarray()), torch.nn
        self.net = nn.Sequential(
            nn.Linear(rows.shape[1], 200), nn.Tanh(), nn.Linear(200, rows.shape[1])
        )
        optimiser = torch.optim.Adam(self.net.parameters(), 2e-3)
        for _ in range(30):
            for batch in rows[torch.randperm(len(rows))].split(64):
                seen = nn.functional.dropout(nn.functional.normalize(batch), 0.5)
                optimiser.zero_grad()
                (-(self.net(seen).log_softmax(1) * batch).sum(1).mean()).backward()
                optimiser.step()
        self.net.requires_grad_(False)

    def scores(self, histories):
        import torch

        rows = torch.tensor(self.matrix(histories).toarray())
        return self.net(torch.nn.functional.normalize(rows)).numpy()


class Gru(_OnHistories):
    """A recurrent next-item model that reads the last 50 items."""

    def fit(self, matrix):
        import torch

        torch.manual_seed(0)
        count, nn = len(self.index), torch.nn
        self.embed, self.gru = nn.Embedding(count + 1, 48, count), nn.GRU(48, 48, batch_first=True)
        self.out = nn.Linear(48, count)
        parts = nn.ModuleList([self.embed, self.gru, self.out])
        optimiser = torch.optim.Adam(parts.parameters(), 1e-2)
        pieces = [
            h[max(0, end - 50) : end]
            for h in self.histories.values()
            for end in range(len(h), 1, -50)
        ]
        for _ in range(6):
            for batch in self.padded(pieces)[torch.randperm(len(pieces))].split(32):
                states, real = self.gru(self.embed(batch[:, :-1]))[0], batch[:, :-1] < count
                optimiser.zero_grad()
                nn.functional.cross_entropy(self.out(states[real]), batch[:, 1:][real]).backward()
                optimiser.step()
        parts.requires_grad_(False)

    def padded(self, histories):
        import torch

        return torch.tensor([([len(self.index)] * 50 + list(h))[-50:] for h in histories])

    def scores(self, histories):
        return self.out(self.gru(self.embed(self.padded(histories)))[0][:, -1]).numpy()
