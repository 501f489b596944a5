"""Write orders.csv: a generated shop's order lines, with guest orders and returns."""

import csv
import random
from datetime import date, timedelta
from pathlib import Path

RANGES = "Enamel Copper Oak Linen Slate Bamboo Marble Wicker Glass Pewter".split()
THINGS = ["bread bin", "tea caddy", "tray", "jug", "bowl", "lamp", "coaster set", "plant pot"]
products = [
    (f"{kind[:3].upper()}{n}", kind, f"{kind} {thing}")
    for kind in RANGES
    for n, thing in enumerate(THINGS)
]

draw = random.Random(0).random
with Path("orders.csv").open("w", newline="", encoding="utf-8") as file:
    lines = csv.writer(file)
    lines.writerow(["CustomerID", "StockCode", "Description", "Quantity", "InvoiceDate"])
    for customer in range(1001, 1301):
        # Each customer collects three ranges, and now and then buys something else.
        liked = sorted(RANGES, key=lambda _: draw())[:3]
        for code, kind, name in products:
            if draw() < (0.65 if kind in liked else 0.05):
                who = "" if draw() < 0.03 else customer
                quantity = -1 if draw() < 0.02 else 1 + int(3 * draw())
                day = date(2025, 1, 1) + timedelta(int(365 * draw()))
                lines.writerow([who, code, name, quantity, day])
