"""Items whose texts are alike, whatever any recommender thinks of them."""

from collections.abc import Sequence

import numpy as np

from whyrec.core import importing
from whyrec.text._text import content_words, is_readable

_LEAST_COSINE = 0.3


def _words(text: str) -> list[str]:
    return list(filter(is_readable, content_words(text)))


class SimilarTexts:
    def __init__(self, texts: Sequence[str]) -> None:
        with importing:
            from sklearn.feature_extraction.text import TfidfVectorizer

        # The last text keeps the vocabulary from being empty.
        vectors = TfidfVectorizer(analyzer=_words).fit_transform([*texts, "none"])
        self._vectors = vectors[:-1]

    def nearest(self, item: int, count: int) -> list[int]:
        """Up to `count` other items that are like it, by the cosine of TF-IDF."""
        cosines = (self._vectors @ self._vectors[item].T).toarray()[:, 0]
        cosines[item] = 0
        sharing = np.flatnonzero(cosines >= _LEAST_COSINE)
        return sharing[np.argsort(-cosines[sharing], kind="stable")[:count]].tolist()
