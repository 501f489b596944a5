"""`whyrec serve`: the explorer on the live model, and its JSON API."""

from whyrec.server._listening import Server, serve

__all__ = ["Server", "serve"]
