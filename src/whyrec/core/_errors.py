"""The errors that users see without a traceback."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class WhyrecError(Exception):
    """Bad input or a bad state. The message names the cause and what you can fix.

    Examples:
        >>> try:
        ...     run.recommend("nobody")
        ... except whyrec.WhyrecError as error:
        ...     print(error)
        Unknown user 'nobody': they have no interaction. For a visitor, give a history ...
    """


class MissingShortcut(WhyrecError):
    """An explainer asked for vectors or gradients, and the recommender offers none.

    A scoreboard skips that explainer and gives this message as the reason.

    Examples:
        >>> try:
        ...     case.vectors
        ... except whyrec.MissingShortcut as error:
        ...     print(error)
        This recommender offers scores only, and no vectors. ...
    """


class NoAnswer(WhyrecError):
    """The system could not be asked, which says nothing of what it would have answered."""


class StageFailed(WhyrecError):
    """Its arguments are what failed, and the stage's own message, which may hold a secret."""

    def __str__(self) -> str:
        return ": ".join(self.args)


@contextmanager
def unless_refused() -> Iterator[None]:
    """Ends the block quietly if the system refuses an odd request, but not on `NoAnswer`."""
    try:
        yield
    except NoAnswer:
        raise
    except WhyrecError:
        pass


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence naming the closest known name, or the choices if none is close."""
    choices = sorted(known)
    if close := get_close_matches(name, choices, n=1):
        return f"Did you mean '{close[0]}'?"
    more = ", ..." if len(choices) > 20 else ""
    return f"Choose from: {', '.join(choices[:20])}{more}."
