"""Write a generated corpus as raw files."""

import json
from collections.abc import Iterable
from pathlib import Path

from filelock import FileLock

from whyrec.core import WhyrecError
from whyrec.runtime import progress
from whyrec.sources._settings import GeneratorSettings
from whyrec.sources.generated._shop import shop_causes, shop_files
from whyrec.sources.generated._venues import venue_causes, venue_files

_GENERATORS = {"shop": (shop_files, shop_causes), "venues": (venue_files, venue_causes)}
_MARK = ".generated.json"


def is_generated(settings: GeneratorSettings, folder: Path) -> bool:
    mark, last_written = folder / _MARK, folder / "planted.json"
    # The mark alone proves nothing, since `rm *` leaves hidden files.
    is_there = mark.exists() and last_written.exists()
    return is_there and mark.read_text(encoding="utf-8").strip() == settings.model_dump_json()


def generate(settings: GeneratorSettings, folder: Path) -> None:
    """Does nothing if the folder already holds this corpus."""
    files, causes = _GENERATORS[settings.kind or "shop"]
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / ".generate.lock"):
        if is_generated(settings, folder):
            return
        if not (folder / _MARK).exists() and any(folder.glob("[!.]*")):
            raise WhyrecError(
                f"{folder} holds files that whyrec did not generate. Set raw to that folder to"
                " read them, or choose another corpus name."
            )
        _write(folder / _MARK, [])
        for name, lines in files(settings).items():
            _write(folder / name, progress(lines, f"Generating {name}", "lines"))
        _write(folder / "planted.json", [json.dumps({"users": causes(settings)})])
        _write(folder / _MARK, [settings.model_dump_json()])


def _write(path: Path, lines: Iterable[str]) -> None:
    path.parent.mkdir(exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    with partial.open("w", encoding="utf-8") as file:
        file.writelines(line + "\n" for line in lines)
    partial.replace(path)
