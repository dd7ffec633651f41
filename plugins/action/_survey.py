"""Gathers a host's settings, and surveys it unless they say to plan from saved surveys."""

from __future__ import annotations

import re
from typing import Any

from ansible.errors import AnsibleConnectionFailure, AnsibleError

from ..module_utils._base.errors import Failure
from ..module_utils._base.process import last_lines
from ..module_utils._base.records import plain
from ..plugin_utils._actions.base import Action

_WITH_LOGIN = ("tensorflow_remote_cache", "tensorflow_proxy", "tensorflow_index_url")
_UPKEEP = ("rollback", "prune", "uninstall", "status")


class ActionModule(Action):
    def act(self, arguments: dict[str, Any], variables: dict[str, Any]) -> dict[str, Any]:
        """Never fails the host: the plan reports what is wrong with all hosts together."""
        from ..plugin_utils._actions.hosts import survey_request
        from ..plugin_utils._actions.site import site_arguments
        from ..plugin_utils._plan.like import borrowed_settings
        from ..plugin_utils._plan.parsing import is_relevant, parse

        given = {}
        for name in sorted(filter(is_relevant, variables)):
            try:
                given[name] = plain(self._templar.template(variables[name]))
            except AnsibleError as error:
                return {"problem": f"{name} cannot be worked out: {error.message}", "remedy": "Correct its template."}
        for name in (name for name in _WITH_LOGIN if isinstance(given.get(name), str)):  # this result is shown with -v
            given[name] = re.sub(r"(?<=://).*@", "", given[name])
        settings = parse(given, borrowed_settings)
        if settings.base.surveys:
            return {"settings": given}
        upkeep = variables.get("__tensorsmith_purpose") in _UPKEEP
        try:
            site = site_arguments(settings.base)
        except Failure as failure:
            return {"settings": given, "problem": failure.problem, "remedy": failure.remedy}
        if upkeep:  # these look only at the prefix, which needs no job
            site["site"].pop("job", None)
        request = {**survey_request(settings), **site, "holdings": upkeep, "hostname": settings.base.slurm_node}
        try:
            result = self._execute_module(module_args=request, task_vars=variables)
        except AnsibleConnectionFailure as error:
            self._display.warning(f"{variables['inventory_hostname']}: {error.message}")
            return {"settings": given}
        if result.get("kind") == "Busy":
            self._display.warning(f"{variables['inventory_hostname']}: {result['msg']}")
            return {"settings": given}
        if result.get("kind"):
            problem, _newline, remedy = result["msg"].rpartition("\n")
            return {"settings": given, "problem": problem, "remedy": remedy}
        if result.get("failed"):
            said = result.get("module_stderr") or result.get("module_stdout") or result.get("msg", "")
            return {
                "settings": given,
                "problem": f"The survey failed.\n{last_lines(said, 3)}",
                "remedy": "The node needs Python 3.9 or newer. If it has one, name it in ansible_python_interpreter.",
            }
        # The facts hold the interpreter that Ansible discovered, which spares later tasks the search.
        return {"settings": given, "survey": result["survey"], "ansible_facts": result.get("ansible_facts", {})}
