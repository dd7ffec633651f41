"""Options of the modules that install under the prefix."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  prefix:
    description: Where everything goes.
    type: path
    required: true
  conda_channel:
    description: The name or URL of conda-forge, or of a mirror of it.
    type: str
    default: conda-forge
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
"""
