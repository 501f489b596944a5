"""The items of a file of order lines, each with its commonest title, price and so on."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from whyrec.data import MONEY_WORDS, Table, any_number, header_words


def commonest_rows(
    lines: Table, ids: pd.Categorical, headers: Iterable[str], quantity: str | None
) -> Table:
    """A row for each of the `ids`' categories, in their order, at the place of its first line.

    Sales come first, as a stock correction may say "damaged" for the title and 0 for the price.
    """
    items, is_sale = ids.codes.astype(np.int64), np.ones(len(lines), bool)
    prices = [header for header in headers if MONEY_WORDS & set(header_words(header))]
    for header in filter(None, [quantity, *prices]):
        numbers = np.array([any_number(value) for value in lines[header].values], float)
        is_sale &= ~(numbers <= 0)[lines[header].codes]
    firsts = pd.Series(items).drop_duplicates().sort_values()
    firsts = firsts.index[firsts >= 0]
    cells = {}
    for header in headers:
        column = lines[header]
        is_stated, size = ~column.is_blank[column.codes] & (items >= 0), len(column.counts)
        codes, pairs = pd.factorize((items * size + column.codes)[is_stated])
        # The sort is stable, so of equally common values the first wins.
        best = pairs[np.lexsort([-np.bincount(codes), -np.bincount(codes, is_sale[is_stated])])]
        best = best[~pd.Index(best // size).duplicated()]
        values = column.distinct.iloc[best % size].astype(object).set_axis(best // size)
        cells[header] = values.reindex(items[firsts])
    table = pd.DataFrame(cells, items[firsts], dtype=object)
    return lines.with_cells(table.set_axis(lines.cells.index[firsts]))
