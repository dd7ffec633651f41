"""`tensorsmith bench`: compares builds and settings."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace

from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import Prefix
from ...module_utils._base.text import table
from ...module_utils._base.versions import numbers
from ...module_utils._nvidia.devices import visible_gpus
from ...module_utils._release.release import is_verified
from .._measuring.bench import SETTINGS, Report, Row, bench, is_official
from .._measuring.trials import TOLERANCE, arena
from .._measuring.workloads import built_in
from .._running.live import Live, look
from . import measuring
from .options import count, print_json, say

EXAMPLES = (
    "tensorsmith bench",
    "tensorsmith bench --workload matmul --size 4000 --rounds 9",
    "tensorsmith bench --model saved_model/ --batch 32",
)
STATUSES = {"1": "a build or a setting failed to run"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Settings: " + "; ".join(f"{name} is {meaning}" for name, meaning in SETTINGS.items()) + "."
    parser.add_argument(
        "--variant",
        action="append",
        default=[],
        help="a variant to measure; may be repeated (default: all, with any official wheel as the baseline)",
    )
    parser.add_argument(
        "--settings",
        action="append",
        default=[],
        choices=list(SETTINGS),
        help="the settings to measure; may be repeated (default: untuned, tuned, frozen and any installed engines)",
    )
    parser.add_argument(
        "--rounds", type=count, default=5, help="how many times to measure everything, 2 or more (default: %(default)s)"
    )
    measuring.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    if options.rounds < 2:
        raise Failure("One round cannot show how much the timings vary.", "Give --rounds 2 or more.")
    prefix = options.prefix
    variants = {name: look(prefix, name) for name in options.variant} or _all_variants(prefix)
    lite = {live.spec.package == "tflite_runtime" for live in variants.values()}
    workloads = measuring.named_workloads(options, look(prefix, profile=options.profile).profile)
    usual_workloads = [each for each in built_in(options.size).values() if (each.kind == "lite") in lite]
    if all(numbers(live.spec.version) < (2, 4, 0) for live in variants.values()):
        usual_workloads = [each for each in usual_workloads if each.kind != "fit"]
    workloads = workloads or usual_workloads
    warnings = measuring.check_quiet(options.force)
    engines = [name for name in SETTINGS if any(name in live.engines for live in variants.values())]
    usual = list(SETTINGS)[:3]
    if engines != ["xla"]:  # XLA is timed only to be compared with the site's engines.
        usual += engines
    settings = options.settings or usual
    gpu = bool(visible_gpus(os.environ))
    with arena(prefix, options.trial_limit) as ring:
        report = bench(variants, workloads, settings, gpu, options.rounds, ring, say)
    report = replace(report, conclusions=(*warnings, *report.conclusions))
    if options.json:
        print_json(report)
    else:
        print(as_text(report))
    # Not every model suits every engine.
    return int(
        any(row.failure for row in report.rows if row.settings in options.settings or row.settings not in engines)
    )


def as_text(report: Report) -> str:
    header = ["WORKLOAD", "VARIANT", "SETTINGS", "DEVICE", "RATE", "GAIN (95% INTERVAL)", "NOTE"]
    rows = [[row.workload, row.variant, row.settings, row.device, *_figures(row)] for row in report.rows]
    return "\n".join(
        [f"{report.cpu}, {report.cores} cores, {report.rounds} rounds", table(header, rows), "", *report.conclusions]
    )


def _figures(row: Row) -> list[str]:
    if row.rate is None:
        return ["-", "-", " ".join(row.failure.split())[:200]]
    note = f"outputs differ by {row.error:.0e}" if row.error and row.error > TOLERANCE else "-"
    return [f"{row.rate.mean:.4g} {row.unit}", str(row.gain), note]


def _all_variants(prefix: Prefix) -> dict[str, Live]:
    """The official wheel comes first, to be the baseline. It may be one that is installed and not live."""
    own = look(prefix)
    names = sorted(link.name for link in prefix.live(own.spec.node_class).iterdir() if link.name[0] != ".")
    variants = {name: look(prefix, name) for name in names}
    if not any(map(is_official, variants.values())):
        stem = "-".join([own.spec.package, ".".join(own.spec.version.split(".")[:2])])
        found = (
            path.name
            for path in sorted(prefix.release("").glob(f"{stem}[.-]*pypi-*"))
            if is_verified(prefix, path.name)
        )
        stock = (look(prefix, release=name) for name in found)
        if fitting := [each for each in stock if is_official(each) and each.spec.node_class == own.spec.node_class]:
            variants["official"] = fitting[-1]
    return dict(sorted(variants.items(), key=lambda item: not is_official(item[1])))
