"""The Slack app's manifest, from the installed package or from a checkout."""

from pathlib import Path
from typing import Any

import yaml


def read_manifest() -> dict[str, Any]:
    packaged = Path(__file__).with_name("manifest.yml")
    path = packaged if packaged.exists() else Path(__file__).parents[1] / "manifest.yml"
    return dict(yaml.safe_load(path.read_text(encoding="utf-8")))
