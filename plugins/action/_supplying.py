"""The action of the modules that need nothing from the controller but uv and micromamba: see meta/runtime.yml."""

from __future__ import annotations

from ..plugin_utils._actions.supplying import SupplyingAction


class ActionModule(SupplyingAction):
    pass
