"""The `occurra` program."""

import signal
import sys

from . import _native


def main() -> int:
    """Runs the program on the arguments of this process, and gives its exit code."""
    # The program handles Ctrl-C itself, and Python's handler would add a traceback.
    if signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, signal.SIG_DFL)
    return _native.command_line(["occurra", *sys.argv[1:]])


if __name__ == "__main__":
    sys.exit(main())
