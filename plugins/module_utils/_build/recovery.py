"""What is tried again after a failure, and how."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

DOWNLOAD_PAUSES = (5, 20, 60, 180)
_MEMORY = {"compiler-oom", "bazel-server-killed", "host-oom", "job-oom", "killed", "too-many-threads"}


@dataclass(frozen=True)
class Attempt:
    jobs: int
    heap_mib: int
    downloads: int = 0  # that have failed so far
    pause: int = 0
    reason: str = ""


def heap_mib(memory_mib: int) -> int:
    """Left alone, the JVM takes a share of the host's memory, whatever a cgroup allows."""
    return min(8192, max(memory_mib // 4, min(2048, memory_mib // 2)))


def next_attempt(last: Attempt, kinds: Collection[str], memory_mib: int) -> Attempt | None:
    """`kinds` are the diagnosis's. None means that trying again would only fail again."""
    if "compile-error" in kinds or "disk-full" in kinds:
        return None
    if "bazel-jvm-oom" in kinds and (heap := min(2 * last.heap_mib, memory_mib * 3 // 4)) > last.heap_mib:
        return replace(last, heap_mib=heap, pause=0, reason=f"Bazel ran out of heap, so it goes on with {heap} MiB.")
    if _MEMORY.intersection(kinds) and (jobs := last.jobs // 2):
        return replace(last, jobs=jobs, pause=0, reason=f"{last.jobs} jobs were too many, so it goes on with {jobs}.")
    if "download" in kinds and last.downloads < len(DOWNLOAD_PAUSES):
        pause = DOWNLOAD_PAUSES[last.downloads]
        return replace(
            last,
            downloads=last.downloads + 1,
            pause=pause,
            reason=f"A download failed, and is tried again in {pause} s.",
        )
    return None
