"""What the package shows of itself, and how its containers are set up."""

import re
from importlib.resources import files

import yaml

import graphcf
from tests.datasets import ROOT


def test_the_package_has_a_version_types_and_only_public_names():
    assert re.fullmatch(r"\d+\.\d+\.\d+", graphcf.__version__)
    assert files("graphcf").joinpath("py.typed").is_file()
    assert all(hasattr(graphcf, name) for name in dir(graphcf))  # which imports the modules
    assert {"fit", "datasets", "Neo4jStore"} <= set(dir(graphcf))
    assert not {"model", "kernels", "import_module", "Any", "_MODULES"} & set(dir(graphcf))


def test_the_containers_are_on_loopback_report_nothing_and_have_no_default_secret():
    services = yaml.safe_load((ROOT / "compose.yaml").read_text())["services"]
    for service in services.values():
        assert all(port.startswith("127.0.0.1:") for port in service["ports"])
        settings = service["environment"]
        secrets = [settings[name] for name in settings if re.search("AUTH|PASSWORD|TOKEN", name)]
        assert secrets and all(re.fullmatch(r"(neo4j/)?\$\{\w+:\?.*\}", text) for text in secrets)
    assert services["neo4j"]["environment"]["NEO4J_dbms_usage__report_enabled"] == "false"
