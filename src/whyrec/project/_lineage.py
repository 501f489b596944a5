"""What a node declares about the lineage of its outputs."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class Lineage:
    """A node's outputs record its parameters and inputs. This says where a node differs from that.

    Attributes:
        revision: Raise it whenever a change of code changes what the node gives.
        derived: Facts under `derived`, each recorded in place of the parameters that it comes from.
        only_shown: Parameters that the node only displays, which are not recorded.
        serves_auto: Parameters that may be `auto`, each with another value that serves as well.
        model_files: Gives the files of the pretrained model that the node reads, by name, from
            the recorded parameters. A file that is not on this machine makes nothing stale.
    """

    revision: int = 1
    derived: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    only_shown: tuple[str, ...] = ()
    serves_auto: Mapping[str, str] = field(default_factory=dict)
    model_files: Callable[[dict[str, Any]], dict[str, Path]] | None = None
