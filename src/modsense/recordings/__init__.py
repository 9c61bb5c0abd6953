"""Files and live sources as chunks of complex samples."""

from modsense.recordings.arrays import from_array
from modsense.recordings.opening import open_recording, open_recordings
from modsense.recordings.recording import Recording, Segment

__all__ = ["Recording", "Segment", "from_array", "open_recording", "open_recordings"]
