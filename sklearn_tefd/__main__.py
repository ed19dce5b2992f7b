"""Run the command as ``python -m sklearn_tefd``."""

import sys

from sklearn_tefd.cli import main

if __name__ == "__main__":
    sys.exit(main())
