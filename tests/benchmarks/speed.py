"""Speeds, as ratios to a plain baseline and to this machine's matrix-multiply rate."""

import time
from functools import cache

import numpy as np
import torch

from tests.paper.plain_forms import Plain, positions
from whyrec.assembly import METHODS
from whyrec.evaluation import sampled_users
from whyrec.paper import Encoder, EncoderSettings
from whyrec.ranking import ListRule
from whyrec.runtime import Compute, Dense
from whyrec.search import explain_pairs, propose
from whyrec.text import sentences_of

# Multiplications and additions of one pass through the network's second layer.
_PASS = 2 * 512 * 256


def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


@cache
def matmul_rate():
    """The best of several large float32 products, by torch's own kernel and by oneDNN."""
    rows, weight = torch.randn(2048, 768), torch.randn(3072, 768)
    dense = Dense(weight)
    kernels = {"torch": lambda: rows @ weight.T, "oneDNN": lambda: dense(rows)}
    rates = {
        n: 2 * 2048 * 768 * 3072 / min(timed(k)[1] for _ in range(15)) for n, k in kernels.items()
    }
    print(
        "  matrix multiply:", ", ".join(f"{n} {rate / 1e9:.0f} GFLOPS" for n, rate in rates.items())
    )
    return max(rates.values())


def top_pairs(setup, users=100, candidates="sampled"):
    model, rule = setup.model, ListRule(candidates)
    return [
        p for user in sampled_users(model.histories, 0, users) for p in rule.rank(model, user).top()
    ]


def summary(edit_sets):
    sizes = [len(edits) for edits in edit_sets if edits]
    return f"found {len(sizes) / len(edit_sets):.1%}, size {np.mean(sizes or [0]):.2f}"


def search(corpus):
    rate = matmul_rate()
    for method, sample in (("counter_text", 12), ("counter", 12), ("genetic", 100)):
        run = corpus.fresh()
        if method == "counter" and not run._workspace.has_aspect_model:
            continue
        setup = run._workspace.ready(method, None, {}, "sampled")[0]
        default = METHODS[method].settings()
        pairs = top_pairs(setup, 200)
        chosen = np.random.default_rng(0).permutation(len(pairs))[:sample]
        plain = getattr(Plain(setup), method)
        answers, seconds = timed(list, (plain(pairs[n], default) for n in chosen))
        print(
            f"  {method}, plain: {seconds / sample * 1e3:.1f} ms a pair on {sample},"
            f" {summary(answers)}"
        )
        variants = {"as set": default}
        if method != "genetic":
            variants = {
                "every step": default.model_copy(update={"patience": 0}),
                "early stop": default,
            }
        for label, settings in variants.items():
            setup = run._workspace._new_setup(setup.model, setup.constraints)
            proposals, took = timed(propose, setup, METHODS[method].configured(settings), pairs)
            ours = [proposals[n].edits for n in chosen]
            same = sum(
                positions(setup, pairs[n], proposals[n].edits) == a
                for n, a in zip(chosen, answers, strict=True)
            )
            passes = sum(p.calls for p in proposals) * (1 if method == "genetic" else 2)
            print(
                f"    {label}: {seconds / sample / (took / len(pairs)):.0f}x,"
                f" {took / len(pairs) * 1e3:.2f} ms a pair on {len(pairs)},"
                f" {summary([p.edits for p in proposals])},"
                f" {passes * _PASS / took / rate:.0%} of the rate."
                f" On the plain form's pairs: {summary(ours)}, {same} equal answers",
                flush=True,
            )


def gumbel(corpus):
    """The shortlist against candidates for every word, on words alone."""
    settings, results = METHODS["gumbel"].settings(), {}
    for label in ("shortlist", "plain"):
        setup = corpus.fresh()._workspace.ready("gumbel", {"kinds": ["replace"]}, {}, "sampled")[0]
        pairs, encoder = top_pairs(setup, 10), setup.items.encoder
        pairs = [pairs[5 * n + n % 5] for n in range(10)]
        encoder.encode(["Load the model."])
        if label == "plain":
            plain = Plain(setup)
            answers, seconds = timed(list, (plain.gumbel(pair, settings) for pair in pairs))
        else:
            proposals, seconds = timed(
                propose, setup, METHODS["gumbel"].configured(settings), pairs
            )
            answers = [proposal.edits for proposal in proposals]
        results[label] = np.array([seconds, encoder.tokens])
        print(
            f"  {label}: {seconds:.0f} s, {encoder.tokens:,} tokens, {summary(answers)}", flush=True
        )
    print("  {:.1f}x faster, {:.1f}x fewer tokens".format(*results["plain"] / results["shortlist"]))


def minimal(corpus):
    setup, explainer = corpus.fresh()._workspace.ready("minimal", None, {}, "sampled")
    encoder, pairs = setup.items.encoder, top_pairs(setup)
    encoder.encode(["Load the model."])
    shards = (pairs[start : start + 100] for start in range(0, len(pairs), 100))
    results, seconds = timed(list, (r for s in shards for r in explain_pairs(setup, explainer, s)))
    print(
        f"  {len(pairs) / seconds:.1f} pairs a second, verification included;"
        f" {summary([r.edits for r in results if r.verified])};"
        f" {encoder.tokens // len(pairs)} tokens a pair"
    )
    run = corpus.fresh()
    asked = [(user, run.recommend(user).item_id[n % 5]) for n, user in enumerate(run.users[:25])]
    print(
        f"  run.explain in the catalogue:"
        f" median {np.median([timed(run.explain, *a)[1] for a in asked]):.2f} s"
    )


def _flops_a_token(encoder):
    config = encoder.model.body.config
    return (
        2
        * config.num_hidden_layers
        * config.hidden_size
        * (4 * config.hidden_size + 2 * config.intermediate_size)
    )


def encoding(corpus):
    items, rate = corpus.fresh()._model.items, matmul_rate()
    texts = items.table[items.text_fields].to_numpy().ravel()
    sentences = list(dict.fromkeys(sentence for text in texts for sentence in sentences_of(text)))
    sentences = sentences[:: max(1, len(sentences) // 1200)]
    first = None
    for settings in (
        {"precision": "float32"},
        {"precision": "bfloat16"},
        {"precision": "int8"},
        {"precision": "float32", "model": "sentence-transformers/all-MiniLM-L6-v2"},
    ):
        encoder = Encoder(EncoderSettings(**settings), Compute())
        encoder.encode(sentences[:20])
        encoder.tokens = 0
        _, seconds = timed(encoder.encode, sentences)
        first = first or seconds
        print(
            f"  {settings}: {first / seconds:.2f}x, {encoder.tokens / seconds:.0f} tokens a second,"
            f" {encoder.tokens * _flops_a_token(encoder) / seconds / rate:.0%} of the rate"
        )
