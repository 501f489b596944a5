"""What `taught_by` returns."""

from dataclasses import dataclass
from typing import Any

from whyrec.core import Explanation


@dataclass(frozen=True)
class TaughtBy(Explanation):
    """An `Explanation` whose `causes` are other users' ids, strongest first.

    `calls` counts the refits, and `rank_after` is the item's rank in the one without those users.
    `asides` has a sentence for each thing that most of them share.
    """

    # Whether it takes many users, who are no `ring`.
    broadly_held: bool = False
    # The ids of all accounts behind the link that look as if they act together.
    ring: tuple[str, ...] = ()

    def __str__(self) -> str:
        lines = [self._standing, self.sentence, *self.asides, self.stand_in, self._as_of]
        return "\n".join(filter(None, lines))

    def to_dict(self) -> dict[str, Any]:
        """The attributes as plain JSON values, and the sentences as `text`."""
        return super().to_dict() | {"ring": list(self.ring), "text": str(self)}
