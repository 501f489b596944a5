"""Add a generated night's lines to orders.csv: a few honest ones, and a ring of new accounts."""

import csv
import random
from pathlib import Path

with Path("orders.csv").open(newline="", encoding="utf-8") as file:
    names = {row["StockCode"]: row["Description"] for row in csv.DictReader(file)}

draw = random.Random(1)
orders = [
    (1002 + int(299 * draw.random()), sorted(names)[int(80 * draw.random())]) for _ in range(60)
]
# The ring ties a pewter lamp to two linen things.
orders += [(account, code) for account in range(2001, 2061) for code in ("LIN5", "LIN2", "PEW5")]
with Path("orders.csv").open("a", newline="", encoding="utf-8") as file:
    csv.writer(file).writerows([who, code, names[code], 1, "2026-01-01"] for who, code in orders)
