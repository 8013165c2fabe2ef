"""Install graphcf as users do, and run the main job outside the checkout.

    python -m tools.check_installs

One install is a wheel built from the sdist, the other is from this repository's git URL. Both go
into one fresh environment in turn, so the dependencies are fetched once.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent


def run(*command: str | Path, folder: Path) -> str:
    clean = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    return subprocess.run(
        command, cwd=folder, env=clean, check=True, stdout=subprocess.PIPE, text=True
    ).stdout


def check(folder: Path, requirement: str | Path) -> None:
    pip, graphcf = (folder / "venv" / "bin" / name for name in ("pip", "graphcf"))
    run(pip, "install", "-q", requirement, folder=folder)
    run(graphcf, "fit", "ratings.csv", "--items", "films.csv", "-o", "home.graphcf", folder=folder)
    asked = ("recommend", "home.graphcf", "--user", "ada", "--format", "json")
    best = json.loads(run(graphcf, *asked, folder=folder))[0]
    assert best["sentence"].startswith("because you liked"), best
    for query in ROOT.glob("cypher/*.cypher"):
        printed = run(graphcf, "neo4j", "cypher", query.stem, folder=folder)
        assert printed.partition("\n")[0] == query.read_text().partition("\n")[0], query
    assert list(folder.glob("venv/lib/*/site-packages/graphcf/server/page/page.js"))
    run(pip, "uninstall", "-qy", "graphcf", folder=folder)
    print(f"{requirement}: {best['item']}, {best['sentence']}")


def main() -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        shutil.copytree(ROOT / "examples", folder, dirs_exist_ok=True)
        run(sys.executable, "-m", "venv", "venv", folder=folder)
        run("venv/bin/pip", "install", "-q", "build", folder=folder)
        run("venv/bin/python", "-m", "build", "--outdir", "dist", ROOT, folder=folder)
        check(folder, next(folder.glob("dist/*.whl")))
        check(folder, f"git+{ROOT.as_uri()}")


if __name__ == "__main__":
    main()
