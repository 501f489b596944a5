"""What a run's requests hold beside the history."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from pyarrow.dataset import Dataset

from whyrec.data import EventTable, Profiles, StoredEvents, with_plain_text


@dataclass(frozen=True)
class Asking:
    """`users` has a row a user, with their id as text for its index."""

    events: EventTable | None = None
    users: pd.DataFrame | None = None
    context: Mapping[Any, Any] = field(default_factory=dict)
    exclude_seen: bool | None = None

    @classmethod
    def stored(
        cls, events: Dataset | None, users: pd.DataFrame | None, **parameters: Any
    ) -> "Asking":
        """From the outputs of cleaning, and the parameters `context` and `exclude_seen`."""
        has_users = users is not None and len(users)
        return cls(
            None if events is None else StoredEvents.if_any(events),
            with_plain_text(users.set_index("user_id"))
            if users is not None and has_users
            else None,
            **parameters,
        )

    @property
    def user_ids(self) -> list[str]:
        """Those who have a profile can be asked about, even if they have no event."""
        return [] if self.users is None else self.users.index.tolist()

    def to_store(self) -> dict[str, Any]:
        """The parameters that are set, as a checkpoint's `about` keeps them."""
        values = {"context": dict(self.context) or None, "exclude_seen": self.exclude_seen}
        values = {name: value for name, value in values.items() if value is not None}
        return {"asking": values} if values else {}

    def for_model(self) -> dict[str, Any]:
        """As `Model`'s arguments."""
        profiles = Profiles(self.users, self.context, self.events)
        return {"events": self.events, "profiles": profiles, "exclude_seen": self.exclude_seen}
