"""What a GPU release needs of the node that it runs on."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from .._base.versions import major, numbers


@dataclass(frozen=True)
class Chain:
    cuda: str
    cudnn: str
    least_driver: str
    capabilities: tuple[str, ...] = ()  # those compiled for. An official wheel names only its oldest
    tensorrt: str = ""
    compat: str = ""  # the folder of a forward-compatibility package that the driver needs


def runs_on(compiled: Sequence[str], capability: str) -> bool:
    """Machine code serves later GPUs of its generation. The newest capability also has PTX, which serves all later."""
    reached = [each for each in compiled if numbers(each) <= numbers(capability)]
    return any(major(each) == major(capability) for each in reached) or len(reached) == len(compiled)
