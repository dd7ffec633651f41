"""What is tried again after a failure, and how."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, replace

DOWNLOAD_PAUSES = (5, 20, 60, 180)
SERVICE_PAUSES = (5, 30)
SERVICE_FAULT = "remote-service"
STALLED = "remote-stalled"
_MEMORY = {"compiler-oom", "bazel-server-killed", "host-oom", "job-oom", "killed", "too-many-threads"}


@dataclass(frozen=True)
class Attempt:
    jobs: int
    heap_mib: int
    uses_remote: bool = False  # Whether it has the site's remote executor or cache.
    downloads: int = 0  # How many have failed so far.
    service_faults: int = 0
    discarded_objects: bool = False
    pause: int = 0
    reason: str = ""


def heap_mib(memory_mib: int) -> int:
    """Left alone, the JVM takes a share of the host's memory, whatever a cgroup allows."""
    return min(8192, max(memory_mib // 4, min(2048, memory_mib // 2)))


def next_attempt(last: Attempt, kinds: Collection[str], memory_mib: int) -> Attempt | None:
    """`kinds` are the diagnosis's. None means that trying again would only fail again."""
    if "disk-full" in kinds:
        return None
    is_builders_own = "download" in kinds or "bazel-jvm-oom" in kinds
    if last.uses_remote and not is_builders_own:
        return _after_remote_failure(last, kinds)
    if "compile-error" in kinds:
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


def on_the_builder(last: Attempt, cause: str) -> Attempt:
    return replace(last, uses_remote=False, pause=0, reason=f"{cause} The build goes on, on the builder alone.")


def _after_remote_failure(last: Attempt, kinds: Collection[str]) -> Attempt:
    """A worker may lack the compiler, a header or memory. If the error is in the source, it soon comes again."""
    if STALLED in kinds:
        return on_the_builder(last, "The remote executor finished nothing within tensorflow_remote_patience.")
    if SERVICE_FAULT not in kinds:
        return on_the_builder(last, "An action failed while the remote service was in use.")
    if last.service_faults == len(SERVICE_PAUSES):
        return on_the_builder(last, "The remote service fails, refuses the login, or cannot be reached.")
    pause = SERVICE_PAUSES[last.service_faults]
    reason = f"The remote service failed, and is tried again in {pause} s."
    return replace(last, service_faults=last.service_faults + 1, pause=pause, reason=reason)
