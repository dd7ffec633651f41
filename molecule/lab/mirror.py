"""A site's mirror: a folder for each package, which a web server lists. Run with the folder and the requirements."""

from __future__ import annotations

import shutil
import sys
from pathlib import Path

from .wheels import official_wheel


def publish(mirror: Path, requirement: str) -> Path:
    wheel = official_wheel(requirement, "3.11")
    folder = mirror / requirement.partition("==")[0]
    folder.mkdir(parents=True, exist_ok=True)
    return Path(shutil.copy(wheel, folder))


if __name__ == "__main__":
    for each in sys.argv[2:]:
        publish(Path(sys.argv[1]), each)
