"""What the command says on standard error."""

import sys

from sklearn_tefd.cli._flags import in_flags


def tell(progress: object) -> None:
    """Say what is being done."""
    sys.stdout.flush()  # keeps the order when both streams go to one file
    print(in_flags(str(progress)), file=sys.stderr, flush=True)


def complain(kind: str, message: object) -> None:
    """Give a warning or an error, on one line."""
    text = in_flags(" ".join(str(message).split()))
    print(f"sklearn-tefd: {kind}: {text}", file=sys.stderr, flush=True)
