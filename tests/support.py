"""What tests and benchmarks share: a tiny encoder, and running whyrec in this process."""

import re
import string
from contextlib import contextmanager
from dataclasses import dataclass, field
from pathlib import Path

from click.testing import CliRunner

from whyrec.__main__ import main
from whyrec.project import all_versions
from whyrec.sources.generated import _shop, _venues

REPOSITORY = Path(__file__).parents[1]


def make_tiny_encoder(folder, width=48, positions=64):
    """A seeded, untrained one-layer BERT that knows the generated corpora's words."""
    import torch
    from transformers import BertConfig, BertForMaskedLM, BertTokenizerFast

    text = "".join(Path(module.__file__).read_text() for module in (_shop, _venues))
    marks = string.ascii_lowercase + string.digits + string.punctuation
    tokens = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *marks, *(f"##{c}" for c in marks)]
    tokens = dict.fromkeys([*tokens, *sorted(re.findall("[a-z]+", text.lower()))])
    # Transformers 4 and 5 take a vocabulary by different arguments, and both read this file.
    Path(folder).mkdir(parents=True, exist_ok=True)
    Path(folder, "vocab.txt").write_text("\n".join(tokens) + "\n")
    BertTokenizerFast.from_pretrained(folder).save_pretrained(folder)
    Path(folder, "vocab.txt").unlink()
    config = BertConfig(
        vocab_size=len(tokens),
        hidden_size=width,
        num_hidden_layers=1,
        num_attention_heads=2,
        intermediate_size=width,
        max_position_embeddings=positions,
        initializer_range=0.08,
    )
    torch.manual_seed(0)
    model = BertForMaskedLM(config)
    model.bert.embeddings.position_embeddings.weight.data *= 0.1
    model.save_pretrained(folder)
    return str(folder)


def whyrec(*arguments):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)


@dataclass
class Project:
    """A data folder, with the environment and parameters that its runs repeat."""

    data_dir: Path
    parameters: dict = field(default_factory=dict)
    env: str | None = None

    def arguments(self, *flags, **changes):
        """In `changes`, a double underscore stands for a dot."""
        values = {"data_dir": self.data_dir} | self.parameters
        values |= {name.replace("__", "."): value for name, value in changes.items()}
        env = ["--env", self.env] if self.env else []
        return ["run", *flags, *env, "--params", ",".join(f"{k}={v}" for k, v in values.items())]

    def attempt(self, *flags, **changes):
        return whyrec(*self.arguments(*flags, **changes))

    def run(self, *flags, **changes):
        """The names of the nodes that wrote something."""
        before = set(all_versions(self.data_dir))
        result = self.attempt(*flags, **changes)
        assert result.exit_code == 0, result.output
        return {stored.record["node"] for stored in set(all_versions(self.data_dir)) - before}

    def refusal(self, *flags, **changes):
        result = self.attempt(*flags, **changes)
        assert result.exit_code == 1, result.output
        return result.stderr

    @contextmanager
    def session(self, **changes):
        """A KedroSession with these parameters, as a notebook would open it."""
        from whyrec.commands._project import open_session
        from whyrec.commands._run import kedro_option

        overrides = kedro_option("params").callback(None, None, self.arguments(**changes)[-1])
        with open_session(self.env, overrides) as session:
            yield session

    def catalog(self, **changes):
        with self.session(**changes) as session:
            return session.load_context().catalog

    def outdated(self, **changes):
        """Why each node that `--stale` would run is not fresh, without running it."""
        from whyrec.commands._project import freshness_in
        from whyrec.pipeline_registry import register_pipelines

        with self.session(**changes) as session:
            freshness = freshness_in(session)
        nodes = freshness.outdated(register_pipelines()["__default__"].nodes)
        return {node.name: freshness.states[node.name].why for node in nodes}

    def newest(self, name):
        return next(stored for stored in all_versions(self.data_dir) if stored.name == name)

    def load(self, name):
        return self.newest(name).load()

    def answers(self, method):
        """A method's rows without their timings."""
        table = self.load(f"explanations_{method}")
        return table[["user_id", "item_id", "verified", "edits", "rank_after"]].to_csv()
