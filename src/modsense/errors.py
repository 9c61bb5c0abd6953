"""The errors that users see. Each message is one line that names the cause."""


class ModsenseError(Exception):
    """Something that the user can put right; the command line prints it without a traceback."""


class RecordingError(ModsenseError):
    """A recording or live source cannot be read."""


class DatasetError(ModsenseError):
    """A data set cannot be read, written or split."""


class ModelError(ModsenseError):
    """A model file or training run cannot be used."""


class UsageError(ModsenseError, ValueError):
    """An argument is outside what is accepted."""
