"""The base of every group of parameters, and the group that only affects speed."""

from typing import Annotated, Any, Literal, Self, get_args

from pydantic import BaseModel, ConfigDict, Field, PlainValidator, ValidationError
from pydantic.fields import FieldInfo

from whyrec.core import WhyrecError, suggest


def _user_count(value: Any) -> int | str:
    if value != "all" and (type(value) is not int or value < 1):
        raise ValueError("should be a whole number from 1 up, or all")
    return value


UserCount = Annotated[Any, PlainValidator(_user_count)]


class Settings(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        coerce_numbers_to_str=True,
        allow_inf_nan=False,
        validate_default=True,
    )

    @classmethod
    def parse(cls, values: Any, prefix: str = "") -> Self:
        """Validate `values`, with a line for each bad parameter under its dotted name."""
        try:
            return cls.model_validate(values)
        except ValidationError as error:
            problems: dict[str, list[str]] = {}
            for problem in error.errors():
                path, names = cls._follow(problem["loc"])
                if problem["type"] == "extra_forbidden":
                    message = f"no such parameter. {cls._hint(path[-1], names)}"
                else:
                    reason = problem["msg"].removeprefix("Value error, ")
                    message = f"{reason} (got {problem['input']!r})."
                problems.setdefault(prefix + ".".join(path), []).append(message)
            lines = [f"Parameter {name}: {' Or: '.join(why)}" for name, why in problems.items()]
            raise WhyrecError("\n".join(lines)) from None

    @classmethod
    def _follow(cls, location: tuple[int | str, ...]) -> tuple[list[str], list[str]]:
        """The parameter's path without pydantic's union labels, and the names beside it."""
        group: type[BaseModel] | None = cls
        path: list[str] = []
        names: list[str] = []
        for part in map(str, location):
            if "[" in part or part.startswith("constrained-"):
                break
            path.append(part)
            if group is not None:
                names = list(group.model_fields)
                if part in names:
                    group = _group_in(group.model_fields[part].annotation)
        return path, names

    @classmethod
    def _hint(cls, name: str, beside: list[str]) -> str:
        hint = suggest(name, beside)
        elsewhere = [path for path in cls.dotted_fields() if path.endswith(f".{name}")]
        if elsewhere and not hint.startswith("Did"):
            return f"Did you mean {' or '.join(map(repr, elsewhere[:3]))}?"
        return hint

    @classmethod
    def dotted_fields(cls) -> dict[str, FieldInfo]:
        fields: dict[str, FieldInfo] = {}
        for name, field in cls.model_fields.items():
            kind = field.annotation
            if isinstance(kind, type) and issubclass(kind, Settings):
                fields |= {f"{name}.{key}": inner for key, inner in kind.dotted_fields().items()}
            else:
                fields[name] = field
        return fields


def _group_in(annotation: Any) -> type[BaseModel] | None:
    for kind in (annotation, *get_args(annotation)):
        if isinstance(kind, type) and issubclass(kind, BaseModel):
            return kind
    return None


Device = Literal["auto", "cpu", "cuda"]


class ComputeSettings(Settings):
    """Where work runs. Not recorded in lineage, since it changes results by rounding at most."""

    memory_mb: int = Field(512, ge=1)
    workers: int = Field(0, ge=0)
    scheduler: str | None = None


class Compute(ComputeSettings):
    """The group `compute` together with the parameter `device`, as nodes are given them."""

    device: Device = "auto"

    def torch_device(self) -> str:
        import torch

        if self.device == "cuda" and not torch.cuda.is_available():
            raise WhyrecError("device is cuda, but torch sees no GPU. Set device=auto.")
        return "cuda" if self.device != "cpu" and torch.cuda.is_available() else "cpu"
