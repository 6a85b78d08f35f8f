"""Everything that can go wrong. A payload that was not scanned in full is one of these, never `allow`."""


class Error(Exception):
    """The base class. `kind` is the stable name that the command line prints."""

    kind = "error"


class TooLargeError(Error, ValueError):
    """The payload is past `max_bytes`."""

    kind = "too_large"


class TooDeepError(Error, ValueError):
    """The payload is past `max_depth`."""

    kind = "too_deep"


class UnsupportedPayloadError(Error, TypeError):
    """The payload is cyclic, or holds an object that is not like JSON."""

    kind = "unsupported"


class ScanTimeoutError(Error, TimeoutError):
    """The scan ran past its `timeout`."""

    kind = "timeout"


class OptionError(Error, ValueError):
    """An unknown name, such as a hook's, or a number out of range."""

    kind = "invalid_option"


class PatternError(Error, ValueError):
    """Faults in patterns or phrases, one a line."""

    kind = "patterns"


class ThresholdsError(Error, ValueError):
    """The thresholds are malformed, or were tuned for another model."""

    kind = "thresholds"


class CorpusError(Error, ValueError):
    """Rows that could not be read or scanned, one a line."""

    kind = "corpus"


class RefusedError(Error):
    """A tuning would let too many known attacks pass."""

    kind = "refused"


class FileError(Error, OSError):
    """A file could not be read or written."""

    kind = "io"


class ModelError(Error):
    """The model is missing, damaged or no sentence-transformer."""

    kind = "model"


class RuntimeLibraryError(Error):
    """ONNX Runtime is missing or unusable."""

    kind = "runtime"


_CLASSES = {cls.kind: cls for cls in Error.__subclasses__()} | {"target": OptionError}


def _of_kind(kind: str, message: str) -> Error:
    """How the native module makes its exceptions."""
    error = _CLASSES.get(kind, Error)(message)
    error.kind = kind
    return error
