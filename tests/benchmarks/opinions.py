"""The opinions found in reviews, against those reviews' ratings. See docs/data.md."""

from unittest.mock import patch

import click
import pandas as pd

from whyrec.paper.aspects._extraction import extract_mentions
from whyrec.text import OPINIONS


@click.command()
@click.argument("reviews", type=click.Path(exists=True))
def main(reviews):
    """REVIEWS is an Amazon file of 2014 or 2018, with `reviewText` and `overall`."""
    table = pd.read_json(reviews, lines=True).dropna(subset="reviewText")
    rows = [(stars, "", text) for stars, text in zip(table.overall, table.reviewText, strict=True)]
    with patch.dict(OPINIONS, clear=True):
        general = extract_mentions(rows)
    both = extract_mentions(rows)
    ours = [mention for mention in both if mention[3] in OPINIONS]
    for label, mentions in {"TextBlob's": general, "with ours": both, "ours alone": ours}.items():
        found = pd.DataFrame(mentions, columns=["stars", "item", "aspect", "opinion", "polarity"])
        low, high = ((found.polarity[s] < 0).mean() for s in (found.stars <= 2, found.stars == 5))
        print(
            f"{label}: {len(found):,} mentions in {len(rows):,} reviews. Negative: {low:.0%} of"
            f" those in reviews of 1 or 2 stars, {high:.0%} in reviews of 5"
        )


if __name__ == "__main__":
    main()
