"""What every part of whyrec speaks: queries, edits, goals, results and the protocols."""

from whyrec.core._errors import WhyrecError, suggest
from whyrec.core._seeds import digest, generator, shuffled

__all__ = ["WhyrecError", "digest", "generator", "shuffled", "suggest"]
