from ._copies import copy_for_thread as copy_for_thread
from ._copies import load_shared_parts as load_shared_parts
from ._frames import from_frames as from_frames
from ._loading import load as load
from ._run import Run as Run
