"""A plan for people, as text, and for programs, as plan.json."""

from __future__ import annotations

import itertools
import re
import textwrap
from collections.abc import Iterable, Mapping
from typing import Any

from ...module_utils._base.process import redact
from ...module_utils._base.text import table
from .maths import mkl_effect
from .model import Build, Findings, Plan
from .releases import is_default, release_of
from .work import transit

FORMAT = 1


def as_data(plan: Plan) -> dict[str, Any]:
    classes: dict[str, list[str]] = {}
    for node in plan.nodes:
        if node.host.target:
            classes.setdefault(node.node_class, []).append(node.name)
    return {
        "format": FORMAT,
        "classes": [{"name": name, "hosts": hosts} for name, hosts in sorted(classes.items())],
        "builds": [_build(build, plan) for build in plan.builds],
        **findings_as_data(plan.findings),
        "unreachable": list(plan.unreachable),
    }


def _build(build: Build, plan: Plan) -> dict[str, Any]:
    wish, recipe = build.wishes[0], build.recipe
    work = plan.work.get(recipe.builder.name) if recipe else None
    releases: dict[tuple[str, str, bool], dict[str, Any]] = {}
    for each in build.wishes:
        spec, installed = release_of(build, each), each.node.installed
        place = {"prefix": each.node.prefix, "name": spec.name, "default": is_default(each)}
        entry = releases.setdefault(
            (each.node.prefix, spec.name, is_default(each)), {**place, "hosts": [], "verification": None, "tuning": {}}
        )
        entry["hosts"].append(each.node.name)
        entry["verification"] = entry["verification"] or installed.checks.get(spec.name)
        entry["tuning"] = installed.tuning.get(spec.tuning_key, {}) | entry["tuning"]
    return {
        "key": build.key,
        "variant": wish.variant,
        "package": wish.settings.package,
        "origin": wish.settings.origin,
        "version": wish.inputs.version,
        "python": wish.python,
        "bazel": recipe.setup.bazel if recipe else None,
        "compiler": str(recipe.compiler)
        + ("" if recipe.compiler.origin == "system" else f" ({recipe.compiler.origin})")
        if recipe
        else None,
        "march": recipe.compiled_for.name if recipe else None,
        "cuda": wish.gpu.cuda if wish.gpu else None,
        "cudnn": wish.gpu.cudnn if wish.gpu else None,
        "tensorrt": (wish.gpu.tensorrt or None) if wish.gpu else None,
        "capabilities": list(wish.gpu.capabilities) if wish.gpu and recipe else [],
        "xla": recipe.options.xla if recipe else None,
        "distribution": (wish.settings.origin == "pypi" and wish.settings.distribution) or None,
        "environment": wish.settings.environment,
        "mkl": mkl_effect(wish) if wish.settings.mkl else None,
        "container": {key: recipe.container[key] for key in ("engine", "image", "packages")}
        if recipe and recipe.container
        else None,
        "like": {"file": wish.settings.like, "build": transit(build)} if recipe and wish.settings.like else None,
        "fixes": list(wish.release.fixes_for(wish.python)) if recipe else [],
        "command": [redact(word) for word in recipe.command] if recipe else [],
        "builder": recipe.builder.name if recipe else None,
        "compile": bool(work and any(each["key"] == build.key for each in work.builds)),
        "deferred": build.deferred,
        "hosts": [each.node.name for each in build.wishes],
        "pending": [each.node.name for each in build.wishes if (each.node.name, each.variant) in plan.pending],
        "releases": list(releases.values()),
    }


def as_text(data: Mapping[str, Any]) -> str:
    parts = []
    if data["classes"]:
        parts.append(table(["CLASS", "HOSTS"], [[each["name"], host_list(each["hosts"])] for each in data["classes"]]))
    if data["builds"]:
        header = ["VARIANT", "PACKAGE", "ORIGIN", "PYTHON", "COMPILER", "CPU", "BAZEL", "HOSTS", "TO DO"]
        parts.append(table(header, [_row(build) for build in data["builds"]]))
    if on_gpu := [build for build in data["builds"] if build["cuda"]]:
        parts.append(
            table(["VARIANT", "CUDA", "CUDNN", "TENSORRT", "CAPABILITIES", "HOSTS"], list(map(_gpu_row, on_gpu)))
        )
    parts += [
        _paragraph(f"Variant {each['variant']}", each["hosts"], notes)
        for each in data["builds"]
        if (notes := _notes(each))
    ]
    return "\n\n".join([*parts, *findings_as_text(data)]) + "\n"


def findings_as_data(findings: Findings) -> dict[str, Any]:
    return {
        "problems": [
            {"hosts": list(hosts), "problem": problem, "remedy": remedy}
            for (problem, remedy), hosts in findings.problems.items()
        ],
        "warnings": [{"hosts": list(hosts), "warning": warning} for warning, hosts in findings.warnings.items()],
    }


def findings_as_text(data: Mapping[str, Any]) -> list[str]:
    return [
        *(_paragraph("Warning", each["hosts"], each["warning"]) for each in data["warnings"]),
        *(_paragraph("Problem", each["hosts"], f"{each['problem']}\n{each['remedy']}") for each in data["problems"]),
    ]


def _row(build: Mapping[str, Any]) -> list[str]:
    steps = [f"compile on {build['builder']}"] if build["compile"] else []
    if build["pending"]:
        steps.append("install" if build["pending"] == build["hosts"] else f"install on {host_list(build['pending'])}")
    return [
        build["variant"],
        f"{build['distribution'] or build['package']} {build['version']}",
        *(build[name] or "-" for name in ("origin", "python", "compiler", "march", "bazel")),
        host_list(build["hosts"]),
        ", ".join(steps) or "nothing",
    ]


def _notes(build: Mapping[str, Any]) -> str:
    notes = [build["mkl"]] if build["mkl"] else []
    if container := build["container"]:
        added = f", with {' '.join(container['packages'])} added" if container["packages"] else ""
        notes.append(f"Built by {container['engine']} in {container['image']}{added}.")
    if build["like"]:
        notes.append(f"What is not set is taken from {build['like']['file']}.")
    return "\n".join(notes)


def comparison(build: Mapping[str, Any], differences: Mapping[str, tuple[str, str]]) -> str:
    """How a finished build differs from the model that tensorflow_like names."""
    name = f"Variant {build['variant']} on {host_list(build['hosts'])}"
    if not differences:
        return f"{name} shows no difference from {build['like']['file']}.\n"
    rows = [[label, *pair] for label, pair in differences.items()]
    return f"{name} still differs from {build['like']['file']}:\n{table(['', 'MODEL', 'BUILT'], rows)}\n"


def _gpu_row(build: Mapping[str, Any]) -> list[str]:
    versions = (build[name] or "-" for name in ("cuda", "cudnn", "tensorrt"))
    return [build["variant"], *versions, ",".join(build["capabilities"]) or "-", host_list(build["hosts"])]


def summary(data: Mapping[str, Any], finished: Iterable[str], check_mode: bool) -> str:
    """What is where, and how to use it, on the hosts that came through."""
    done = set(finished)
    usage: dict[str, None] = {}
    modules: dict[str, None] = {}
    rows, left = [], dict.fromkeys(data["unreachable"])
    for build in data["builds"]:
        for release in () if build["deferred"] else build["releases"]:
            left |= dict.fromkeys(host for host in release["hosts"] if host not in done)
            if hosts := [host for host in release["hosts"] if host in done]:
                rows.append([host_list(hosts), build["variant"], f"{release['prefix']}/releases/{release['name']}"])
                variant = "" if release["default"] else f" {build['variant']}"
                module = "tensorflow" if build["package"] == "tensorflow" else "tflite_runtime.interpreter"
                usage[f"  . {release['prefix']}/activate{variant} && python -c 'import {module}'"] = None
                modules[f"  module use {release['prefix']}/modules && module load tensorflow"] = None
    parts = []
    if rows:
        parts.append("This was a check, and nothing changed. After a real run:" if check_mode else "Verified and live:")
        parts += [table(["HOSTS", "VARIANT", "RELEASE"], rows), "To use it:\n" + "\n".join([*usage, *modules])]
    if deferred := [build for build in data["builds"] if build["deferred"]]:
        builders = host_list({build["builder"] for build in deferred})
        parts.append(
            f"{'Would be' if check_mode else 'Still'} compiling on {builders}. playbooks/status.yml shows how far. Run "
            "again to install."
        )
    if left:
        parts.append(f"Not finished: {host_list(left)}. Run again to catch up.")
    return "\n\n".join(parts) + "\n"


def host_list(names: Iterable[str]) -> str:
    """Host names as Slurm writes them: node[01-04,09],login."""
    series: dict[tuple[str, int, str], list[int]] = {}
    for name in names:
        if found := re.fullmatch(r"(.*?)(\d+)(\D*)", name):
            series.setdefault((found.group(1), len(found.group(2)), found.group(3)), []).append(int(found.group(2)))
        else:
            series[name, 0, ""] = []
    words = []
    for (head, width, tail), numbers in sorted(series.items()):
        runs = [[n for _, n in run] for _, run in itertools.groupby(enumerate(sorted(numbers)), lambda p: p[1] - p[0])]
        spans = ",".join("-".join(f"{n:0{width}}" for n in dict.fromkeys((run[0], run[-1]))) for run in runs)
        words.append(head + (f"[{spans}]" if len(numbers) > 1 else spans) + tail)
    return ",".join(words)


def _paragraph(kind: str, hosts: Iterable[str], text: str) -> str:
    return f"{kind} on {host_list(hosts)}:\n{textwrap.indent(text, '  ')}"
