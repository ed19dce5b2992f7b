"""Running a subcommand, and ending well whatever happens."""

import os
import sys
import warnings
from collections.abc import Sequence
from importlib import import_module

from sklearn_tefd.cli._parser import make_parser


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    arguments = make_parser().parse_args(argv)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: _say("warning", message)
            # Imported only now, so that --help does not wait for scikit-learn.
            import_module(f"sklearn_tefd.cli._{arguments.command}").run(arguments)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:
        # Python would otherwise complain when it flushes the pipe at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except ImportError as error:
        _say("error", f"{error}. In the project's folder, run: pip install '.[cli]'")
        return 1
    except (OSError, ValueError, MemoryError) as error:
        _say("error", error)
        return 1
    return 0


def _say(kind: str, message: object) -> None:
    print(f"sklearn-tefd: {kind}:", *str(message).split(), file=sys.stderr)
