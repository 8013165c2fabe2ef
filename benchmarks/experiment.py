"""An experiment on Online Retail, and what it costs the service.

    python -m benchmarks.experiment [--neo4j] [--days 10] [--seconds 4]

The default model and `popular` are fitted on the orders before November 2011. Each later customer
gets a list before each order, and a line whose product is on it names that list. Half way the
server stops, both models are refitted, and it starts again. The run fails unless the report has
the counts that the client kept. Then wrk asks for lists with and without the split, in turns.
"""

import argparse
import statistics
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

import numpy as np
import pandas as pd
import psutil

from benchmarks.common import data_file, markdown_table
from benchmarks.load import start_neo4j, wrk
from graphcf.cli import main as graphcf
from tests.server.hosts import Command, as_a_command, http_to, metric

FIRST_DAY = "2011-11-01"
METHODS = {"popular": ["--method", "popular"], "default": []}
SPLIT = ["--split", "popular=50", "--split", "default=50"]
TURNS = 4
USERS = """
users = {%s}
request = function() return wrk.format("GET", "/recommend?user=" .. users[math.random(#users)]) end
"""


def fit(lines: pd.DataFrame, folder: Path, uri: str | None) -> list[str]:
    """Fit both arms on an export, and return their sources."""
    lines.drop(columns="day").to_csv(export := folder / "export.csv", index=False)
    sources = {name: uri or str(folder / f"{name}.graphcf") for name in METHODS}
    if uri:
        assert graphcf(["neo4j", "import", str(export)]) == 0
    for name, method in METHODS.items():
        command = ["neo4j", "publish", name] if uri else ["fit", str(export), "-o", sources[name]]
        assert graphcf([*command, *method]) == 0
    return [f"{name}={source}" for name, source in sources.items()]


@contextmanager
def served(*arguments: str) -> Iterator[Command]:
    with as_a_command(*arguments) as server:
        yield server
        server.process.terminate()
        server.process.wait()


def shop(address: str, lines: pd.DataFrame, seen: dict[str, dict[int, list[bool]]]) -> None:
    """Note for each arm and customer whether they bought from each of their lists."""
    with http_to(address) as http:
        for (invoice, user), order in lines[lines.Quantity > 0].groupby(
            ["InvoiceNo", "CustomerID"]
        ):
            asked = {"user": int(user), "repeats": True}
            reply = http.post("/recommend", json=asked).raise_for_status().json()
            listed = {str(entry["item"]) for entry in reply["items"]}
            events = [
                {"user": int(user), "item": line.StockCode, "amount": line.Quantity}
                | {"event": "purchase", "time": line.InvoiceDate, "basket": invoice}
                | ({"list_id": reply["list_id"]} if line.StockCode in listed else {})
                for line in order.itertuples()
            ]
            http.post("/events", json=events).raise_for_status()
            seen[reply["model"]][int(user)].append(order.StockCode.isin(listed).any())


def cost(sources: list[str], script: Path, seconds: int) -> str:
    """Without the split, the script's requests name the arms by halves, so the work is the same."""
    named = script.with_name("named.lua")
    models = '.. "&model=" .. ({"popular", "default"})[math.random(2)]) end'
    named.write_text(script.read_text().replace(") end", f" {models}"))
    rates, spent = defaultdict(list), defaultdict(list)
    one_worker = [*sources, "--workers", "1"]
    with served(*one_worker) as plain, served(*one_worker, *SPLIT) as split:
        for name, server, asking in [("Without", plain, named), ("With", split, script)] * TURNS:
            process = psutil.Process(server.process.pid)
            before = answered(server), sum(process.cpu_times()[:2])
            rates[name].append(wrk(server.address, asking, 1, seconds)[0])
            lists = answered(server) - before[0]
            spent[name].append(1000 * (sum(process.cpu_times()[:2]) - before[1]) / lists)
    rows = [
        [name, f"{statistics.median(rates[name]):,.0f}", f"{statistics.median(spent[name]):.3f}"]
        for name in rates
    ]
    return markdown_table(["--split", "Lists a second", "The worker's CPU ms a list"], rows)


def answered(server: Command) -> float:
    with http_to(server.address) as http:
        return metric(http, "lists_total")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--neo4j", action="store_true", help="serve from a server of its own")
    parser.add_argument("--days", type=int, default=10, help="of orders to replay")
    parser.add_argument("--seconds", type=int, default=4, help="for each run of wrk")
    options = parser.parse_args()
    path = data_file("online-retail/online_retail.csv.gz")
    lines = pd.read_csv(path, dtype={"StockCode": str, "InvoiceNo": str, "CustomerID": "Int64"})
    lines["day"] = lines.InvoiceDate.str[:10]
    if options.neo4j:  # whose import of the whole year would take most of the run
        lines = lines[lines.day >= "2011-10-01"]
    days = sorted(set(lines.day[lines.day >= FIRST_DAY]))[: options.days]
    seen: dict[str, dict[int, list[bool]]] = {name: defaultdict(list) for name in METHODS}

    with ExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        uri = start_neo4j(stack, folder) if options.neo4j else None
        for half in np.array_split(days, 2):
            sources = fit(lines[lines.day < half[0]], folder, uri)
            with served(*sources, *SPLIT, "--workers", "2") as server:
                shop(server.address, lines[lines.day.isin(half)], seen)
        graphcf(["experiment", *sources, "--goal", "purchase"])
        with served(*sources, *SPLIT, "--workers", "1") as server, http_to(server.address) as http:
            arms = http.get("/experiment").json()["arms"]
        for arm in arms:
            users = seen[arm["model"]].values()
            kept = [len(users), *(sum(map(count, users)) for count in (len, sum, any))]
            names = ("users", "lists", "answered_lists", "converted_users")
            if kept != [arm[name] for name in names]:
                sys.exit(f"The client counted {kept}, and the report says {arm}")
        print("The report has the client's counts.\n")
        users = ",".join(map(str, lines.CustomerID[lines.day < FIRST_DAY].dropna().unique()))
        (script := folder / "users.lua").write_text(USERS % users)
        print(cost(sources, script, options.seconds))


if __name__ == "__main__":
    main()
