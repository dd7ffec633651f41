"""What every module is told of the site: its network, the controller's downloads, and any Slurm job to run in."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from ...module_utils._base.errors import Failure
from ...module_utils._base.files import read_text
from ...module_utils._base.network import Network, split_login
from ...module_utils._base.records import plain
from ...module_utils._host.slurm_client import Slurm
from .._plan.parsing import parse
from .._plan.settings import FIELDS, PREFIX, Settings, filled

_NAMES = (
    "proxy",
    "no_proxy",
    "index_url",
    "nvidia_mirror",
    "ca_bundle",
    *(name for name in FIELDS if name.startswith("slurm_")),
)


def site_settings(variables: Mapping[str, Any], template: Callable[[Any], Any], *more: str) -> Settings:
    """Read afresh, since the plan is shown and saved, and so has no passwords."""
    parsed = parse(
        {name: plain(template(variables[name])) for name in (PREFIX + n for n in (*_NAMES, *more)) if name in variables}
    )
    if parsed.problems:
        raise parsed.problems[0]
    return parsed.base


def network_of(settings: Settings) -> tuple[Network, dict[str, str]]:
    """With the logins of its addresses, apart."""
    split = {name: split_login(getattr(settings, name)) for name in ("proxy", "index_url", "nvidia_mirror")}
    certificates = settings.ca_bundle and read_text(Path(settings.ca_bundle))
    if settings.ca_bundle and "-----BEGIN CERTIFICATE-----" not in (certificates or ""):
        raise Failure(
            f"tensorflow_ca_bundle is {settings.ca_bundle}, which is not a file of PEM certificates on the controller.",
            "Correct the path. To convert a DER file: openssl x509 -inform der -in FILE",
        )
    addresses = {name: address for name, (address, _login) in split.items()}
    network = Network(
        no_proxy=",".join(settings.no_proxy), certificates=(certificates or "").lstrip("\ufeff"), **addresses
    )
    return network, {name: login for name, (_address, login) in split.items() if login}


def site_arguments(settings: Settings, whole_node: bool = False) -> dict[str, Any]:
    network, logins = network_of(settings)
    site = {"network": plain(network)} if network != Network() else {}
    if settings.slurm_node:
        slurm = plain(filled(Slurm, settings))
        site["job"] = {
            "node": settings.slurm_node,
            "patience": settings.slurm_patience,
            "slurm": slurm,
            "whole_node": whole_node,
        }
    return {"site": site, "logins": logins}
