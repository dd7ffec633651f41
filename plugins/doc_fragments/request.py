"""The options of every private module that runs on a node."""

from __future__ import annotations


class ModuleDocFragment:
    DOCUMENTATION = r"""
options:
  request:
    description: The fields of the dataclass that the module loads. The action plugin merges a list of mappings.
    type: dict
    default: {}
  uploads:
    description: Set by the action plugin, to the files that it has sent.
    type: dict
    default: {}
"""
