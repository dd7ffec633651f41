"""Writes docs/settings.md from the settings' schema. With --check, fails if the page is out of date."""

from __future__ import annotations

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / ".collections"))

HEAD = """# Settings

<!-- Written by scripts/reference_pages.py from plugins/plugin_utils/_plan/settings.py. -->

Settings are ordinary inventory variables, so groups and hosts can differ. Put every version in quotes: YAML and INI
read `2.20` as the number 2.2, which the plan refuses. A path on the controller is relative to the current folder.
A name that is a slip away from a setting is refused; any other unknown `tensorflow_*` name gets a warning.

| Variable | Meaning | Default |
| --- | --- | --- |
"""
TAIL = """| `tensorflow_variants` | Several releases side by side: see below. | one, named `default` |

## Groups

The group `tensorflow` is provisioned. Without such a group, every host is. The group `tensorflow_builders` compiles,
for nodes with the same architecture, distribution and glibc. Without it, the strongest node that wants a wheel does.

## Variants

Key `x` in a variant overrides `tensorflow_x`. Users choose one with `. PREFIX/activate NAME`. Without a name they get
the one called `default`, else the first. All variants share {shared}.

```yaml
tensorflow_version: "2.20.0"
tensorflow_variants:
  native: {{}}
  stock: {{origin: pypi}}
```

## Roles and modules

Each role can be used alone, and takes only arguments that start with its own name. `ansible-doc -t role
tensorsmith.hpc.bazel` shows a role's arguments, and `ansible-doc tensorsmith.hpc.tensorflow_build` a module's.
`inventories/own_playbook.yml` chains the roles by hand.
"""


def settings_page() -> str:
    from ansible_collections.tensorsmith.hpc.plugins.plugin_utils._plan.settings import FIELDS

    rows = []
    for name, field in FIELDS.items():
        plain = f"`{str(field.default).lower()}`" if field.default or field.default is False else "none"
        rows.append(f"| `tensorflow_{name}` | {field.metadata['meaning']} | {field.metadata['shown'] or plain} |\n")
    shared = ", ".join(f"`{name}`" for name, field in FIELDS.items() if not field.metadata["variant"])
    return HEAD + "".join(rows) + TAIL.format(shared=shared)


if __name__ == "__main__":
    page = ROOT / "docs/settings.md"
    if "--check" not in sys.argv:
        page.write_text(settings_page())
    elif page.read_text() != settings_page():
        sys.exit("docs/settings.md is out of date. Run: python scripts/reference_pages.py")
