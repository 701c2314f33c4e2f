"""Adds the generated gRPC code, which the repository keeps once, in `referee/v1/`."""

from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class GeneratedCode(BuildHookInterface):
    def initialize(self, version, build_data):
        root = Path(self.root)
        # An sdist carries its own copy.
        package = root / "referee" if (root / "referee").is_dir() else root.parents[1] / "referee"
        for file in [*package.glob("v1/*.py*"), *package.rglob("py.typed")]:
            build_data["force_include"][str(file)] = f"referee/v1/{file.name}"
