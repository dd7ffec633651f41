"""Surveys as files on the controller, to plan from without reaching the nodes."""

from __future__ import annotations

import json
from pathlib import Path

from ...module_utils._base import limits
from ...module_utils._base.errors import Failure
from ...module_utils._base.layout import newer_format
from ...module_utils._base.records import load
from ...module_utils._survey.survey import FORMAT, Survey

_SURVEY_AGAIN = "Run tensorsmith.hpc.plan against it once, and copy surveys/HOST.json from the report folder."


def survey_file(folder: str, host: str) -> Path:
    return Path(folder, host.replace("/", "_") + ".json")


def read_survey(folder: str, host: str) -> Survey:
    path = survey_file(folder, host)
    try:
        data = json.loads(limits.SURVEY.read(path))
        if isinstance(data, dict) and isinstance(data.get("format"), int) and data["format"] > FORMAT:
            raise newer_format(str(path), data["format"])
        return load(Survey, data)
    except OSError:
        raise Failure(f"{folder} has no readable survey of this host.", _SURVEY_AGAIN) from None
    except (ValueError, TypeError, RecursionError) as error:
        raise Failure(f"{path} is not a readable survey: {error}.", _SURVEY_AGAIN) from None
