"""The Python interface: `Run`, `load` and `from_frames`."""

from whyrec.api._copies import copy_for_thread, load_shared_parts
from whyrec.api._frames import from_frames
from whyrec.api._loading import load
from whyrec.api._run import Run

__all__ = ["Run", "copy_for_thread", "from_frames", "load", "load_shared_parts"]
