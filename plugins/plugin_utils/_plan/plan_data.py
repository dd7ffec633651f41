"""A plan for programs. plan.json is a stored format: see docs/architecture.md."""

from __future__ import annotations

from typing import Any

from ...module_utils._base.process import redact
from ...module_utils._provision.compilers import Compiler
from .gpus import installed_cudnn
from .known import handled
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
        "compiler": _named(recipe.compiler) if recipe else None,
        "march": recipe.compiled_for.name if recipe else None,
        "cuda": wish.gpu.cuda if wish.gpu else None,
        "cudnn": installed_cudnn(wish)[0] if wish.gpu else None,
        "cudnn_or_newer": bool(wish.gpu and installed_cudnn(wish)[1]),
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
        "fixes": list(
            dict.fromkeys([*(row.name for row in recipe.rows if row.edits), *wish.release.fixes_for(wish.python)])
        )
        if recipe
        else [],
        "known": [{"name": row.name, "problem": row.problem} for row in handled(build)],
        "command": [redact(word) for word in recipe.command] if recipe else [],
        "builder": recipe.builder.name if recipe else None,
        "compile": bool(work and any(each["key"] == build.key for each in work.builds)),
        "deferred": build.deferred,
        "hosts": [each.node.name for each in build.wishes],
        "pending": [each.node.name for each in build.wishes if (each.node.name, each.variant) in plan.pending],
        "releases": list(releases.values()),
    }


def _named(compiler: Compiler) -> str:
    return str(compiler) if compiler.origin == "system" else f"{compiler} ({compiler.origin})"


def findings_as_data(findings: Findings) -> dict[str, Any]:
    return {
        "problems": [
            {"hosts": list(hosts), "problem": problem, "remedy": remedy}
            for (problem, remedy), hosts in findings.problems.items()
        ],
        "warnings": [{"hosts": list(hosts), "warning": warning} for warning, hosts in findings.warnings.items()],
    }
