from ._frames import from_frames as from_frames
from ._loading import load as load
from ._run import Run as Run
