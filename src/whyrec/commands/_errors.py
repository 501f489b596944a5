"""Errors that users can fix, shown without a traceback."""

from collections.abc import Iterator
from contextlib import contextmanager

import click

from whyrec.core import WhyrecError


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except Exception as error:
        # Kedro wraps what a dataset raises.
        cause: BaseException | None = error
        while cause and not isinstance(cause, WhyrecError | OSError):
            cause = cause.__cause__
        if cause is None or isinstance(cause, BrokenPipeError):
            raise
        click.echo(f"Error: {cause}", err=True)
        raise SystemExit(1) from None
