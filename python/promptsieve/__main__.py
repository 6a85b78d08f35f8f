"""The `promptsieve` command."""

import os
import signal
import sys

from . import _native
from .errors import RuntimeLibraryError
from .runtime import prepare_runtime


def main() -> int:
    # Python's own handler would wait for the native call to return.
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    try:
        os.environ["ORT_DYLIB_PATH"] = str(prepare_runtime())
    except RuntimeLibraryError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    return _native.run_command(sys.argv)


if __name__ == "__main__":
    sys.exit(main())
