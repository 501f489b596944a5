"""Other libraries' models as recommenders. A library is imported only when its adapter is used."""

from whyrec.adapters._cornac import from_cornac
from whyrec.adapters._http import from_http
from whyrec.adapters._implicit import from_implicit
from whyrec.adapters._lenskit import from_lenskit
from whyrec.adapters._rectools import from_rectools
from whyrec.adapters._sentence_transformer import from_sentence_transformer

__all__ = [
    "from_cornac",
    "from_http",
    "from_implicit",
    "from_lenskit",
    "from_rectools",
    "from_sentence_transformer",
]
