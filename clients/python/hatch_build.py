"""Generates `evidenced.v1` from the protos whenever a wheel is built, and puts the protos in an sdist."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

# protoc names modules after the protos' folder. This matches those names, and no name on the wire.
MODULE_PREFIX = re.compile(r"\bevidence\.v1(?= import|\.\w+_pb2)")


class Stubs(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        root = Path(self.root)
        project = root if (root / "proto").is_dir() else root.parents[1]
        licences = {str(path): path.name for path in project.glob("LICENSE-*")}
        if self.target_name == "sdist":
            build_data["force_include"].update({str(project / "proto"): "proto", **licences})
        else:
            build_data["force_include"].update({path: f"evidenced/{name}" for path, name in licences.items()})
            generate(project / "proto", root / "src/evidenced/v1")


def generate(protos: Path, package: Path) -> None:
    shutil.rmtree(package, ignore_errors=True)
    package.mkdir()
    (package / "__init__.py").write_text('"""Generated from the protos."""\n')
    with tempfile.TemporaryDirectory() as scratch:
        outputs = [f"--{plugin}_out={scratch}" for plugin in ("python", "grpc_python", "mypy", "mypy_grpc")]
        sources = sorted(path.relative_to(protos).as_posix() for path in protos.rglob("*.proto"))
        subprocess.run([sys.executable, "-m", "grpc_tools.protoc", "-I.", *outputs, *sources], cwd=protos, check=True)
        for path in Path(scratch, "evidence/v1").iterdir():
            code = MODULE_PREFIX.sub("evidenced.v1", path.read_text(encoding="utf-8"))
            header = "# mypy: ignore-errors\n"
            (package / path.name).write_text(header + code, encoding="utf-8")
