"""`tensorsmith tune`: searches for the best settings, and keeps them."""

from __future__ import annotations

import argparse
import os
from dataclasses import replace

from ...module_utils._base.records import now
from ...module_utils._nvidia.devices import visible_gpus
from ...module_utils._profiles.profiles import Result
from .._measuring.script_trials import NoTraining
from .._measuring.trials import arena
from .._measuring.tune import TuneRequest, default_workloads, store, tune
from .._running.live import Live, look
from . import measuring, tune_script
from .options import print_json, say, seconds

EXAMPLES = (
    "tensorsmith tune",
    "tensorsmith tune --profile latency --model saved_model/ --budget 30m",
    "tensorsmith tune -- python train.py",
    "tensorsmith tune --reset",
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "A Python script that trains is tuned for its own later runs, unless you give --profile. A profile's result is "
        "stored for all users if you may write to the prefix, and otherwise for you alone."
    )
    parser.add_argument(
        "--budget",
        type=seconds,
        default="10m",
        metavar="TIME",
        help="the longest that the search may take (default: %(default)s)",
    )
    parser.add_argument("--reduced-precision", action="store_true", help="also try bfloat16, which changes results")
    parser.add_argument("--reset", action="store_true", help="go back to the profile's default settings")
    parser.add_argument(
        "--unprotected",
        action="store_true",
        help="tune a script on a node that cannot make your files read-only for it",
    )
    measuring.add_arguments(parser)


def run(options: argparse.Namespace) -> int:
    live = look(options.prefix, profile=options.profile)
    is_for_profile = options.profile or options.workload or options.model or options.reduced_precision
    if tune_script.is_python_script(options.command) and live.spec.package == "tensorflow" and not is_for_profile:
        if options.reset:
            tune_script.reset(live, options.command)
            return 0
        measuring.check_quiet(options.force)
        try:
            tune_script.tune_script(live, options)
        except NoTraining:
            say("The script takes no training step, so it is timed as a whole. From here on, it writes its files.")
        else:
            return 0
    return _tune_profile(live, options)


def _tune_profile(live: Live, options: argparse.Namespace) -> int:
    workloads = tuple(measuring.named_workloads(options, live.profile))
    if live.profile == "none" or (workloads and not options.profile):
        live = replace(live, profile=workloads[0].profile if workloads else live.site.profile)
    if options.reset:
        store(live, Result(live.profile, now()))
        say(f"The profile {live.profile} is no longer tuned.")
        return 0
    measuring.check_quiet(options.force)
    workloads = workloads or default_workloads(live.spec.package, live.profile)
    request = TuneRequest(
        workloads, options.budget, bool(live.spec.gpu and visible_gpus(os.environ)), options.reduced_precision
    )
    say(f"Tuning the profile {live.profile} of {live.release} on {', '.join(each.name for each in workloads)}.")
    with arena(live.prefix, options.trial_limit) as ring:
        verdict, result = tune(live, request, ring, say)

    lines = [
        f"Tried {verdict.tried} settings."
        + (
            f" These {verdict.untried} need a larger --budget: {', '.join(verdict.left_out)}."
            if verdict.untried
            else " None was left untried."
        )
    ]
    previous = live.result(live.profile)
    if result.choices:
        lines.append(
            f"Confirmed: {result.gain} with {', '.join(f'{key} = {value}' for key, value in result.choices.items())}."
        )
        lines.append(f"Outputs differ by {result.error:.1e} of the largest. Stored in {store(live, result)}.")
    else:
        lines.append(
            "Nothing beat the profile's default settings"
            + (f": the best gave {verdict.gain}." if verdict.gain else ".")
        )
        if previous and previous.choices:
            lines.append("The earlier result stays in force. --reset removes it.")
        else:
            store(live, result)
    if options.json:
        print_json(
            {
                "won": verdict.won,
                "tried": verdict.tried,
                "untried": verdict.untried,
                "left_out": verdict.left_out,
                "result": live.result(live.profile) or result,
            }
        )
    else:
        print(*lines, sep="\n")
    return 0
