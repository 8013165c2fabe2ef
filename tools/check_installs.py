"""Install graphcf as users do, and run the main job outside the checkout.

    python -m tools.check_installs

The release is installed from git and run. A wheel of this checkout, built from its sdist, then
replaces it in place.
"""

from tools.environments import ROOT, Environment, fresh_environment, uv

RELEASE = "346c4d1"

# The release's kernel rounds both scores to zero, and then lists the far item first.
NEAREST = """
import graphcf
places = {"far": {"lat": 0.9, "lon": 0}, "near": {"lat": 0.2, "lon": 0}}
likes = [("ada", "home"), *((user, item) for user in "xy" for item in ("home", *places))]
model = graphcf.ItemKNN().fit(graphcf.RatingGraph.from_edges(likes).with_items(places))
print(model.recommend("ada", near=(0, 0), decay=0.5)[0].item)
"""


def check_upgrade(environment: Environment) -> None:
    environment.install(f"git+{ROOT.as_uri()}@{RELEASE}")
    environment.check_main_job()
    before = environment.best_for_ada("home.graphcf")
    assert environment.run("python", "-c", NEAREST) == "far\n"

    uv("build", "--quiet", "--out-dir", environment.folder / "dist", ROOT)
    environment.install(next(environment.folder.glob("dist/*.whl")))
    after = environment.best_for_ada("home.graphcf")
    assert (after["item"], after["score"]) == (before["item"], before["score"]), after
    assert environment.run("python", "-c", NEAREST) == "near\n"
    assert list(environment.package.glob("kernels/__pycache__/kernels-*/*/select.*.nbi"))


def check_contents(environment: Environment) -> None:
    """The wheel holds the templates and the page as well as the code."""
    for file in (ROOT / "graphcf").rglob("*.*"):
        if "__pycache__" not in file.parts:
            assert (environment.package / file.relative_to(ROOT / "graphcf")).exists(), file
    version = environment.run("python", "-c", "import graphcf; print(graphcf.__version__)")
    assert list(environment.package.parent.glob(f"graphcf-{version.strip()}.dist-info"))
    printed = environment.run("graphcf", "neo4j", "cypher", "recommend")
    assert printed == (ROOT / "cypher" / "recommend.cypher").read_text()


def main() -> None:
    with fresh_environment() as environment:
        check_upgrade(environment)
        check_contents(environment)
        environment.check_main_job()
    print("The wheel replaces the release, and works.")


if __name__ == "__main__":
    main()
