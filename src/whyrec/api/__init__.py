"""The Python interface: `Run`, `load` and `from_frames`."""

from whyrec.api._frames import from_frames
from whyrec.api._loading import load
from whyrec.api._run import Run

__all__ = ["Run", "from_frames", "load"]
