"""Benchmarks and long checks: python -m tests.benchmarks --help. See docs/performance.md."""

from importlib import import_module

import click

import whyrec

_ON_A_CORPUS = {
    "search": "speed:search",
    "gumbel": "speed:gumbel",
    "minimal": "speed:minimal",
    "encoding": "speed:encoding",
    "why": "reasons:why",
    "everyone": "claims:everyone",
    "traits": "reasons:traits",
    "necessity": "reasons:necessity",
    "planted": "reasons:planted",
    "commands": "commands:commands",
    "catalogue": "reasons:catalogue",
    "recipes": "quality:recipes",
    "brute-force": "quality:brute_force",
    "improve": "quality:improve",
    "tuned": "quality:tuned",
    "what-if": "serving:what_if",
    "clients": "serving:clients",
}
_ON_RAW_FILES = {
    "cleaning": "cleaning:cleaning",
    "history": "history:history",
    "replay": "claims:replay",
    "diff": "changes:diff",
    "taught-by": "changes:taught_by",
    "ring": "changes:ring",
    "because": "catalogue:because",
    "because-replay": "catalogue:because_replay",
    "audit": "catalogue:audit",
    "rich-retail": "whole_request:retail",
    "rich-movielens": "whole_request:movielens",
    "over": "whole_request:over",
    "sequence": "sequence:sequence",
    "stack": "stack:stack",
    "final-list": "stack:final_list",
    "neural": "history:neural",
    "history-speed": "history:history_speed",
    "other-tools": "peers.other_tools:other_tools",
    "evidently": "peers.list_metrics:evidently",
    "rectools": "peers.list_metrics:rectools",
    "reclist": "peers.list_metrics:reclist",
    "audit-figures": "peers.list_metrics:audit_figures",
    "intersection": "peers.list_metrics:intersection",
    "sharp": "peers.feature_ranker:sharp",
    "what-if-ease": "serving:what_if",
    "clients-ease": "serving:clients",
}
_GENERATED = {
    "million": "million:million",
    "scale": "scale:scale",
    "large-file": "scale:large_file",
    "million-users": "catalogue:million_users",
    "random-clicks": "serving:random_clicks",
    "kills": "kills:kills",
    "worker-kill": "kills:worker_kill",
}
_ALL = _ON_A_CORPUS | _ON_RAW_FILES | _GENERATED


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(_ALL)))
@click.option("--corpus", help="One that has been run through the pipelines.")
@click.option("--data-dir", default="data")
@click.option("--raw", help="The folder of Online Retail or of MovieLens; for cleaning, a file.")
def main(names, corpus, data_dir, raw):
    """Run the named benchmarks, or all that compare speeds."""
    for name in names or ["search", "gumbel", "minimal", "encoding"]:
        module, function = _ALL[name].split(":")
        benchmark = getattr(import_module(f"tests.benchmarks.{module}"), function)
        print(f"\n{name}", flush=True)
        benchmark(
            *[Corpus(corpus, data_dir)] * (name in _ON_A_CORPUS),
            *[raw] * (name in _ON_RAW_FILES),
        )


class Corpus:
    def __init__(self, name, data_dir):
        self.name, self.data_dir = name, data_dir

    def fresh(self, experiment="main"):
        """A run whose caches in memory are empty."""
        return whyrec.load(self.name, self.data_dir, experiment)


if __name__ == "__main__":
    main()
