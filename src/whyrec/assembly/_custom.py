"""Users' own explainers, named in the parameters."""

from collections.abc import Mapping
from typing import Annotated, Any

from pydantic import BeforeValidator

from whyrec.core import WhyrecError
from whyrec.runtime import CodePath, Settings, holds_hash, import_object
from whyrec.search import Explainer, as_explainer


class OwnExplainer(Settings):
    explainer: CodePath
    options: dict[str, Any] = {}

    def load(self, name: str, given: Mapping[str, Any] | None = None) -> Explainer:
        """The `given` options go over its own."""
        options = self.options | dict(given or {})
        for option, value in options.items():
            if holds_hash(value):
                raise WhyrecError(
                    f"Only a hash of the option {option} of {name} was stored, since it may be"
                    " secret. Give its value again, or set it in the environment's parameters."
                )
        return as_explainer(import_object(self.explainer), name, options)


def _path_alone(value: Any) -> Any:
    return {"explainer": value} if isinstance(value, str) else value


class CustomSettings(Settings):
    """`explainer` goes by the name "custom". Each of `explainers` goes by its key."""

    explainer: CodePath | None = None
    options: dict[str, Any] = {}
    explainers: dict[str, Annotated[OwnExplainer, BeforeValidator(_path_alone)]] = {}

    def by_name(self) -> dict[str, OwnExplainer]:
        if self.explainer is None:
            return self.explainers
        return {
            "custom": OwnExplainer(explainer=self.explainer, options=self.options)
        } | self.explainers
