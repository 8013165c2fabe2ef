"""Fresh environments outside the checkout, and the main job that each must be able to do."""

import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

ROOT = Path(__file__).resolve().parent.parent


@dataclass(frozen=True)
class Environment:
    """A virtual environment in a folder that also holds the example files."""

    folder: Path

    def run(self, program: str, *arguments: str | Path, within: Path | None = None) -> str:
        """Run one of this environment's programs, and return what it printed."""
        clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        command = [self.folder / "venv" / "bin" / program, *arguments]
        done = subprocess.run(
            command, cwd=within or self.folder, env=clean, stdout=subprocess.PIPE, text=True
        )
        if done.returncode:
            sys.exit(f"{done.stdout}\n{program} failed with {arguments}")
        return done.stdout

    def install(self, *arguments: str | Path) -> None:
        python = self.folder / "venv" / "bin" / "python"
        uv("pip", "install", "--quiet", "--python", python, *arguments)

    @property
    def package(self) -> Path:
        return next(self.folder.glob("venv/lib/*/site-packages/graphcf"))

    def best_for_ada(self, *source: str) -> dict[str, str]:
        asked = ("recommend", *source, "--user", "ada", "--format", "json")
        return json.loads(self.run("graphcf", *asked))[0]

    def check_main_job(self) -> None:
        self.run("graphcf", "fit", "ratings.csv", "--items", "films.csv", "-o", "home.graphcf")
        best = self.best_for_ada("home.graphcf")
        assert best["sentence"].startswith("because you liked"), best


def uv(*arguments: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "uv", *arguments], check=True)


@contextmanager
def fresh_environment(python: str | Path = sys.executable) -> Iterator[Environment]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        uv("venv", "--quiet", "--python", python, folder / "venv")
        yield Environment(folder)
