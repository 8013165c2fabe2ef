"""Schemathesis checks every call against the OpenAPI document that the server gives out."""

import os
import subprocess
import sys
from dataclasses import replace

from graphcf.server.app import create_app
from tests.server.hosts import in_a_thread

# A schema cannot say that a rating is off this model's scale, or that an attribute is unknown.
SETTINGS = """
[checks.positive_data_acceptance]
expected-statuses = ["2xx", "403", "404", "422"]

[checks.negative_data_rejection]
expected-statuses = ["400", "401", "403", "404", "405", "413", "415", "422"]

[dictionaries]
users.values = ["ada", "bo", "viewer07"]
items.values = ["Dune", "Up", "Heat", "Moon"]

[parameters]
"query.user" = { dictionary = "users", probability = 0.7 }
"query.item" = { dictionary = "items", probability = 0.7 }
"body.user" = { dictionary = "users", probability = 0.7 }
"body.item" = { dictionary = "items", probability = 0.7 }
"""


def test_schemathesis_finds_no_fault(service, tmp_path):
    (tmp_path / "schemathesis.toml").write_text(SETTINGS)
    depth = ["--max-examples", os.environ.get("GRAPHCF_FUZZ_EXAMPLES") or "5"]
    with in_a_thread(create_app(replace(service, show_users=True), token="sesame")) as address:
        command = [sys.executable, "-m", "schemathesis.cli", "run", f"{address}/openapi.json"]
        options = ["--checks", "all", "--seed", "0", "-H", "Authorization: Bearer sesame", *depth]
        run = subprocess.run([*command, *options], cwd=tmp_path, capture_output=True, text=True)
    print(run.stdout, run.stderr)
    assert run.returncode == 0
    assert " passed" in run.stdout
