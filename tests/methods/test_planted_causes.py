"""Plant a cause in a random outside recommender, and check each answer by brute force.

The brute force uses pandas and the recommender alone, and none of whyrec's code.
"""

import re
from decimal import Decimal
from itertools import combinations

import numpy as np
import pandas as pd
import pyarrow as pa
from hypothesis import example, given, settings
from hypothesis import strategies as st

import whyrec

COUNT, TOP_K, TARGET = 14, 3, 5
FILLER = [
    f"{a}{b}{c}" for a in "bdgkpz" for b in ("ax", "ex", "ix", "ox", "ux") for c in "bdgkmnpqtvw"
]
TEXT_CELLS = {
    "object": lambda texts: pd.Series(texts, dtype=object),
    "str": lambda texts: pd.Series(texts, dtype="str"),
    "string": lambda texts: pd.Series(texts, dtype="string"),
    "arrow": lambda texts: pd.Series(texts, dtype=pd.ArrowDtype(pa.string())),
    "category": lambda texts: pd.Series(texts, dtype="category"),
    "list": lambda texts: pd.Series([text.split("\n") for text in texts]),
    "tuple": lambda texts: pd.Series([tuple(text.split("\n")) for text in texts]),
    "array": lambda texts: pd.Series([np.array(text.split("\n"), object) for text in texts]),
    "arrow list": lambda texts: pd.Series(
        [text.split("\n") for text in texts], dtype=pd.ArrowDtype(pa.list_(pa.string()))
    ),
}
CATEGORY_CELLS = {
    "object": lambda codes: pd.Series([f"maker{code}" for code in codes], dtype=object),
    "string": lambda codes: pd.Series([f"maker{code}" for code in codes], dtype="string"),
    "category": lambda codes: pd.Series([f"maker{code}" for code in codes], dtype="category"),
    "ordered": lambda codes: pd.Series(pd.Categorical(codes * 10, ordered=True)),
    "int16": lambda codes: pd.Series(codes * 100, dtype="int16"),
    "Int64": lambda codes: pd.Series(codes * 7, dtype="Int64"),
    "bool": lambda codes: pd.Series(codes == 0),
    "boolean": lambda codes: pd.Series(codes == 0, dtype="boolean"),
    "dates": lambda codes: pd.Series(pd.to_datetime(codes, unit="D", utc=True)),
    "lists": lambda codes: pd.Series([["all", f"maker{code}"] for code in codes]),
}
NUMBER_CELLS = {
    "float64": lambda values: pd.Series(values + 0.99),
    "float32": lambda values: pd.Series(values + 0.99, dtype="float32"),
    "float16": lambda values: pd.Series(values + 0.5, dtype="float16"),
    "Float32": lambda values: pd.Series(values + 0.99, dtype="Float32"),
    "arrow": lambda values: pd.Series(values + 0.99, dtype="float[pyarrow]"),
    "sparse": lambda values: pd.Series(values + 0.99, dtype=pd.SparseDtype(float)),
    "uint8": lambda values: pd.Series(values, dtype="uint8"),
    "Int32": lambda values: pd.Series(values, dtype="Int32"),
    "decimal": lambda values: pd.Series([Decimal(f"{value}.99") for value in values]),
    "object": lambda values: pd.Series(
        [np.float32(value + 0.25) for value in values], dtype=object
    ),
}
IDS = {
    "int": lambda numbers: pd.Series(numbers),
    "float": lambda numbers: pd.Series(numbers, dtype=float),
    "text": lambda numbers: pd.Series([f"{n:03}" for n in numbers]),
    "category": lambda numbers: pd.Series(numbers, dtype="category"),
}
# Each cause, and the size of the smallest explanation.
CAUSES = {"word": 1, "word twice": 2, "either word": 2, "two of three": 2, "brand": 1, "price": 1}


def text_of(cell):
    return cell if isinstance(cell, str) else "\n".join(cell)


def same(first, second):
    return type(first) is type(second) and repr(first) == repr(second)


class World:
    def __init__(self, seed, cause, length, mask, cells, precision, scale):
        draw = np.random.default_rng(seed)
        self.cause, self.mask, self.precision, self.scale = cause, mask, precision, scale
        titles = [" ".join(draw.choice(FILLER, 3, replace=False)) for _ in range(COUNT)]
        words = list(draw.choice(FILLER, length))
        planted = {"word": 1, "word twice": 1, "either word": 2, "two of three": 3}.get(cause, 0)
        self.words = ["copper", "linen", "marble"][:planted]
        for word in self.words:
            words.insert(int(draw.integers(len(words) + 1)), word)
        titles[TARGET] += " copper" * (cause == "word twice")
        descriptions = ["plain box\nsoft lid"] * COUNT
        descriptions[TARGET] = " ".join(words[:2]) + "\n" + " ".join(words[2:])
        codes, prices = draw.integers(1, 4, COUNT), draw.permutation(COUNT) + 20
        codes[TARGET], prices[TARGET] = 0, 19
        title, description, brand, price, ids = cells
        self.items = pd.DataFrame(
            {
                "item_id": IDS[ids](np.arange(COUNT)),
                "title": TEXT_CELLS[title](titles),
                "description": TEXT_CELLS[description](descriptions),
                "brand": CATEGORY_CELLS[brand](codes),
                "price": NUMBER_CELLS[price](prices),
                "sku": np.arange(COUNT) + 2**53 + 1,
                "note": pd.Series([None, np.nan, pd.NA, {"a": 1}, b"x", 1, "1"] * 2, dtype=object),
            }
        ).set_axis(draw.permutation(COUNT) * 2)
        self.rows = dict(zip(self.items.item_id, self.cells_of(self.items), strict=True))
        self.ids = list(self.rows)
        bases = draw.uniform(0.3, 0.9, COUNT)
        bases[TARGET] = 0.2
        self.bases = dict(zip(self.ids, bases, strict=True))
        others = np.delete(np.arange(1, COUNT), TARGET - 1)
        self.masked = {self.ids[n] for n in draw.choice(others, draw.integers(9), replace=False)}
        self.faults = []

    @staticmethod
    def cells_of(frame):
        columns = [frame[name].astype(object).tolist() for name in frame]
        return [dict(zip(frame, row, strict=True)) for row in zip(*columns, strict=True)]

    def score(self, row):
        text = set(re.findall("[a-z]+", text_of(row["title"]) + " " + text_of(row["description"])))
        held = len(text & set(self.words))
        if self.cause == "brand":
            held = repr(row["brand"]) == repr(self.rows[self.ids[TARGET]]["brand"])
        elif self.cause == "price":
            held = float(row["price"]) < 20
        bonus = held >= (2 if self.cause == "two of three" else 1)
        score = (self.bases[row["item_id"]] + bonus) * self.scale
        return self.precision(self.mask if self.mask and row["item_id"] in self.masked else score)

    def __call__(self, queries, frame):
        self.note_faults(frame)
        return np.array([[self.score(row) for row in self.cells_of(frame)]] * len(queries))

    def note_faults(self, frame):
        for name, dtype in self.items.dtypes.items():
            grew = (
                name in ("title", "description") and dtype == frame[name].dtype.name == "category"
            )
            if frame[name].dtype != dtype and not grew:
                self.faults.append(f"{name} came as {frame[name].dtype}, not {dtype}")
        for row in self.cells_of(frame):
            for name, cell in row.items():
                # Any value of a category is some item's own cell. The others keep their type.
                own = [item[name] for item in self.rows.values()]
                if name in ("title", "description", "price") or isinstance(own[TARGET], list):
                    fits = type(cell) is type(own[TARGET])
                else:
                    fits = any(same(cell, other) for other in own)
                if not fits:
                    self.faults.append(f"{name} came as {cell!r}")

    def works(self, row):
        rivals = [self.score(self.rows[i]) for i in self.ids[1:] if i != self.ids[TARGET]]
        return sum(rival > self.score(row) for rival in rivals) >= TOP_K

    def edited(self, changes):
        """`changes` are (field, span) for a word that goes, and (field, cell) otherwise."""
        row = dict(self.rows[self.ids[TARGET]])
        for field, change in sorted(changes, key=lambda change: -getattr(change[1], "start", 0)):
            if isinstance(change, slice):
                row[field] = (
                    text_of(row[field])[: change.start] + text_of(row[field])[change.stop :]
                )
            else:
                row[field] = change
        return row

    def single_changes(self):
        row = self.rows[self.ids[TARGET]]
        words = [
            (field, slice(*match.span()))
            for field in ("title", "description")
            for match in re.finditer("[a-z]+", text_of(row[field]))
        ]
        return words + [(f, other[f]) for other in self.rows.values() for f in ("brand", "price")]

    def change_of(self, edit):
        if edit.kind == "remove":
            return edit.field, slice(edit.start, edit.end)
        if edit.field == "price":
            return "price", float(edit.after)
        # The score asks only whether the cell is still the item's own.
        assert edit.after != edit.before
        return edit.field, "another"


@settings(max_examples=22)
@example(
    seed=0,
    cause="brand",
    length=4,
    mask=None,
    cells=("str", "list", "lists", "float32", "int"),
    precision=np.float64,
    scale=1,
    as_ranker=True,
)
@given(
    seed=st.integers(0, 10**6),
    cause=st.sampled_from(list(CAUSES)),
    length=st.sampled_from([2, 4, 30, 250, 1200]),
    mask=st.sampled_from([None, -1e4, -1e9, -np.inf, float(np.finfo(np.float32).min)]),
    cells=st.tuples(
        *(
            st.sampled_from(list(k))
            for k in (TEXT_CELLS, TEXT_CELLS, CATEGORY_CELLS, NUMBER_CELLS, IDS)
        )
    ),
    precision=st.sampled_from([np.float64, np.float32]),
    scale=st.sampled_from([1, 1e-7, 300]),
    as_ranker=st.booleans(),
)
def test_the_cause_is_found_and_no_claim_is_false(
    seed, cause, length, mask, cells, precision, scale, as_ranker
):
    world = World(seed, cause, length, mask, cells, precision, scale)
    model = (
        {"ranker": lambda _, rows: world([None], rows)[0]} if as_ranker else {"recommender": world}
    )
    history = pd.DataFrame({"user_id": [7], "item_id": world.ids[:1]})
    run = whyrec.from_frames(history, world.items, top_k=TOP_K, **model)
    result = run.explain(7, world.ids[TARGET], alternatives=1)

    assert world.faults == []
    assert (result.verified, result.size) == (True, CAUSES[cause]), result
    for edits in (result.edits, *result.alternatives):
        assert world.works(world.edited(list(map(world.change_of, edits))))
        assert {e.before if e.kind == "remove" else e.field for e in edits} <= {*world.words, cause}
    if result.proof and result.size > 1:
        own = list(map(world.change_of, result.edits))
        words = [change for change in world.single_changes() if isinstance(change[1], slice)]
        pool = {"smallest": world.single_changes(), "fewest_removals": words + own}
        for smaller in combinations(pool.get(result.proof, own), result.size - 1):
            assert not world.works(world.edited(smaller))


@settings(max_examples=80)
@given(
    seed=st.integers(0, 10**6),
    mask=st.sampled_from([0, -1e4, -1e9, -np.inf]),
    offset=st.sampled_from([0, 1e6]),
    budget=st.sampled_from([12, 400]),
)
def test_proofs_hold_when_words_interact_at_random(seed, mask, offset, budget):
    """Every set of words has a score of its own, so nothing can be inferred that was not scored."""
    draw, words = np.random.default_rng(seed), FILLER[:6]
    kept_sets = [kept for size in range(7) for kept in combinations(words, size)]
    # Whole scores make ties with the margin common.
    score_of = {kept: round(len(kept) + draw.normal(0, 0.9)) for kept in kept_sets}
    score_of[tuple(words)], margin = 9, int(draw.integers(2, 6))
    items = pd.DataFrame({"item_id": range(5), "title": " ".join(words)})

    def ranker(_, rows):
        own = [score_of[tuple(title.split())] for title in rows.title]
        return offset + np.choose(rows.item_id, [0, own, margin, margin - 1, mask])

    history = pd.DataFrame({"user_id": [0], "item_id": [0]})
    result = whyrec.from_frames(history, items, ranker=ranker, top_k=1).explain(0, 1, budget=budget)
    working = [set(words) - set(kept) for kept in kept_sets if kept and score_of[kept] < margin]
    removed = set(result.causes)
    assert result.verified == (removed in working)
    if budget == 400:
        assert result.size == min(map(len, working), default=0)
        assert result.proof == ("smallest" if working else None)
    if result.proof in ("smallest", "fewest_removals"):
        assert result.size == min(map(len, working))
    if result.proof:
        assert all(removed - {word} not in working for word in removed)
