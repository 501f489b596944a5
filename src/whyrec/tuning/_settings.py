"""The parameters of tuning."""

from pydantic import Field

from whyrec.runtime import Settings


class TuningSettings(Settings):
    trials: int = Field(10, ge=1)
    max_users: int = Field(20, ge=1)
    size_discount: float = Field(0.9, gt=0, le=1)
