"""Builds in a copy: setuptools writes beside the source, and an installed app's is read-only."""

from __future__ import annotations

import os
import shutil
import tempfile
from typing import Any

from setuptools import build_meta

build_sdist = build_meta.build_sdist
build_editable = build_meta.build_editable


def build_wheel(
    wheel_directory: str,
    config_settings: dict[str, Any] | None = None,
    metadata_directory: str | None = None,
) -> str:
    source, target = os.getcwd(), os.path.abspath(wheel_directory)
    with tempfile.TemporaryDirectory() as aside:
        os.chdir(shutil.copytree(source, os.path.join(aside, "source")))
        try:
            return str(build_meta.build_wheel(target, config_settings, metadata_directory))
        finally:
            os.chdir(source)
