"""The survey module's arguments."""

from __future__ import annotations

from typing import Any

from ...module_utils._tools.toolkits import TITLES
from .._plan.parsing import Parsed
from .site import site_arguments


def survey_request(settings: Parsed, upkeep: bool) -> dict[str, Any]:
    """The places and programs that these settings make it worth looking at."""
    variants = settings.variants.values()
    named = (value for each in variants for value in (each.python, each.compiler, each.bazel))
    site = site_arguments(settings.base)
    if upkeep:  # that looks only at the prefix, which needs no job
        site["site"].pop("job", None)
    return {
        **site,
        "holdings": upkeep,
        "hostname": settings.base.slurm_node,
        "prefix": settings.base.prefix,
        "build_dir": settings.base.build_dir,
        "store": settings.base.store,
        "modulefiles": settings.base.modulefiles,
        "programs": sorted({value for value in named if value.startswith(("/", "~"))}),
        "toolkits": sorted(
            {path for each in variants for name in (*TITLES, "mkl") if (path := getattr(each, f"{name}_path"))}
        ),
        "containers": any(each.container for each in variants),
        "images": sorted({name for each in variants if (name := each.container_image or each.container_base)}),
        "module_sets": [list(modules) for modules in dict.fromkeys(each.modules for each in variants) if modules],
        "packages": sorted(
            {name for each in variants for name in (*each.system_packages, *each.nvidia_driver_packages)}
        ),
    }
