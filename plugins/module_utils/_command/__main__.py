"""The command as `python -m`, for a copy that pip did not install."""

import sys

from .main import main

if __name__ == "__main__":
    sys.exit(main())
