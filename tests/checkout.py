"""What the checkout holds, so that a run of the tests can show that it wrote nothing there."""

import os
from pathlib import Path

# These may change while the tests run, by an editor, git or a linter.
_OTHERS_FOLDERS = {".git", ".idea", ".import_linter_cache", ".mypy_cache", ".ruff_cache"}
_EDITED = {".css", ".js", ".md", ".py", ".pyi", ".swp", ".toml"}


def written_at(root):
    """When each file was last written, outside virtual environments and Python's caches."""
    times = {}
    for folder, folders, files in os.walk(root):
        folders[:] = [
            name
            for name in set(folders) - _OTHERS_FOLDERS - {"__pycache__"}
            if not Path(folder, name, "pyvenv.cfg").exists()
        ]
        for path in (Path(folder, name) for name in files):
            if path.suffix not in _EDITED:
                times[path.relative_to(root).as_posix()] = path.lstat().st_mtime_ns
    return times


def changed_since(before, root):
    return sorted({name for name, _ in before.items() ^ written_at(root).items()})
