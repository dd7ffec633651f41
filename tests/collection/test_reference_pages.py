"""The pages that scripts/reference_pages.py writes."""

import re
import runpy

import pytest
from fleet import ROOT

main = runpy.run_path(str(ROOT / "scripts/reference_pages.py"))["main"]


def test_the_check_names_each_page_that_is_stale_or_missing(tmp_path):
    main(tmp_path, check=False)
    main(tmp_path, check=True)
    (tmp_path / "roles.md").write_text("old")
    (tmp_path / "limits.md").unlink()
    with pytest.raises(SystemExit, match=r"date: docs/roles\.md, docs/limits\.md\. Run"):
        main(tmp_path, check=True)
    assert (tmp_path / "roles.md").read_text() == "old"


def test_every_role_and_public_module_is_there_in_markdown(tmp_path):
    main(tmp_path, check=False)
    roles, modules = (tmp_path / "roles.md").read_text(), (tmp_path / "modules.md").read_text()
    assert re.findall(r"(?m)^## (.*)", roles) == sorted(path.name for path in (ROOT / "roles").iterdir())
    assert re.findall(r"(?m)^## (.*)", modules) == ["tensorflow_build", "tensorflow_configure"]
    assert modules.count("| `options.cpu_flags` | list of str | `[]` |") == 2  # from the fragment that they share
    assert not re.search(r"\b[A-Z]\(", roles + modules)
