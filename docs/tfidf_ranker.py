"""Explain a scikit-learn ranker that knows nothing of whyrec. The data is made up."""

import pandas as pd
from sklearn.feature_extraction.text import TfidfVectorizer

import whyrec

items = pd.DataFrame(
    [
        (1, "Wooden train set"),
        (2, "Wooden train station with clock"),
        (3, "Red train engine"),
        (4, "Wooden puzzle box"),
        (5, "Plush bear"),
        (6, "Racing car set"),
        (7, "Plush rabbit with carrot"),
    ],
    columns=["item_id", "title"],
)
interactions = pd.DataFrame({"user_id": ["u1", "u2"], "item_id": [1, 5]})
tfidf = TfidfVectorizer().fit(items.title)


def score(user_id, candidates):
    """The similarity of each candidate's title to the titles that the user has."""
    owned = items.merge(interactions[interactions.user_id == user_id])
    profile = tfidf.transform([" ".join(owned.title)])
    return (tfidf.transform(candidates.title) @ profile.T).toarray()


run = whyrec.from_frames(interactions, items, ranker=score, top_k=2)
best = run.recommend("u1").item_id[0]
print(run.explain("u1", best))
print(run.explain("u1", 6))
