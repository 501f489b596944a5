"""A cell that holds several labels. In whyrec's tables it is one string, with bars between them."""

from collections.abc import Iterable


def labels_in(cell: str | None) -> list[str]:
    return cell.split("|") if cell else []


def label_cell(labels: Iterable[str]) -> str | None:
    """Each label once, in the order given. An item with none has none stated."""
    return "|".join(dict.fromkeys(label.replace("|", "/") for label in labels if label)) or None
