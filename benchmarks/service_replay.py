"""A month of Online Retail through `graphcf serve`, on a model file and on Neo4j.

    python -m benchmarks.service_replay [--home file neo4j] [--method item-knn]

December 2010 is the history. Each day of January is sent to POST /events in UTC, under ids and
baskets of its own, with a view before each line. Each night the shop exports its purchases in
UTC+2: all of them for the file, and the last two days' for Neo4j. Half way, the server is killed
while it takes events, and that day is sent again. The run fails unless each pair ends with the
total that plain arithmetic on the file gives, and each view counts once.
"""

import argparse
import sys
import tempfile
import time
from collections import Counter
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Timer
from typing import Any

import httpx
import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table, note
from benchmarks.load import start_neo4j
from tests.server.hosts import Command, as_a_command, http_to

FIRST_DAY, LAST_DAY = "2011-01-01", "2011-01-31"
ZONE = 2 * 3600
BATCH = 200

Totals = dict[tuple[str, str], float]


def events_of(lines: pd.DataFrame) -> list[dict[str, Any]]:
    """A guest has no id to record an event for, so their orders come only with the export."""
    events = []
    for line in lines.dropna(subset="CustomerID").itertuples():
        pair = {"user": int(line.CustomerID), "item": line.StockCode}
        when = pd.Timestamp(line.InvoiceDate).timestamp() - ZONE
        order = {"amount": abs(line.Quantity), "basket": f"web-{line.InvoiceNo}", "time": when + 20}
        kind = "purchase" if line.Quantity > 0 else "return"
        events.append(pair | {"event": "view", "time": when - 60, "id": f"view-{line.Index}"})
        events.append(pair | order | {"event": kind, "id": f"line-{line.Index}"})
    return events


def send(server: Command, events: list[dict[str, Any]]) -> None:
    with http_to(server.address) as http:
        for start in range(0, len(events), BATCH):
            http.post("/events", json=events[start : start + BATCH]).raise_for_status()


def totals_of(lines: pd.DataFrame) -> Totals:
    """Return what each customer has. A return cancels only what came before it."""
    totals: Totals = {}
    known = lines.dropna(subset="CustomerID")
    for line in known.sort_values(
        ["InvoiceDate", "Quantity"], ascending=[True, False]
    ).itertuples():
        pair = str(line.CustomerID), line.StockCode
        totals[pair] = max(totals.get(pair, 0) + line.Quantity, 0)
    return {pair: total for pair, total in totals.items() if total}


class ModelFile:
    def __init__(self, folder: Path, method: str, stack: ExitStack) -> None:
        self.source, self._method = str(folder / "shop.graphcf"), method

    def take(self, export: Path) -> None:
        graphcf.refit(export, self.source, self._method)

    def graph(self) -> graphcf.RatingGraph:
        return graphcf.load(self.source).graph


class Neo4j:
    def __init__(self, folder: Path, method: str, stack: ExitStack) -> None:
        self.source, self._method = start_neo4j(stack, folder), method
        self._store = stack.enter_context(graphcf.Neo4jStore.connect(self.source))

    def take(self, export: Path) -> None:
        self._store.write(graphcf.RatingGraph.read(export))
        if not self._store.names():
            graphcf.republish(self._store, "shop", self._method)

    def graph(self) -> graphcf.RatingGraph:
        return self._store.read()


def replay(lines: pd.DataFrame, kind: type[ModelFile | Neo4j], method: str) -> graphcf.RatingGraph:
    day_of = lines["InvoiceDate"].str[:10]
    days = sorted(set(day_of[day_of >= FIRST_DAY]))
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack, ExitStack() as running:
        home, export = kind(Path(folder), method, stack), Path(folder, "orders.csv")
        lines[day_of < FIRST_DAY].to_csv(export, index=False)
        home.take(export)
        server = running.enter_context(as_a_command(home.source, "--workers", 2))
        for at, day in enumerate(days):
            events, began = events_of(lines[day_of == day]), time.perf_counter()
            if at == len(days) // 2:
                (kill := Timer(0.1, running.close)).start()
                with suppress(httpx.TransportError):
                    while True:  # so that the kill meets a request
                        send(server, events)
                kill.join()
                server = running.enter_context(as_a_command(home.source, "--workers", 2))
            send(server, events)
            sent = time.perf_counter()
            since = days[max(at - 1, 0)] if kind is Neo4j else ""
            lines[day_of.between(since, day)].to_csv(export, index=False)
            home.take(export)
            note(
                f"{day}: {len(events):,} events in {sent - began:.1f} s, "
                f"the export in {time.perf_counter() - sent:.1f} s"
            )
        running.close()
        return home.graph()


def main() -> None:
    homes = {"file": ModelFile, "neo4j": Neo4j}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--home", nargs="+", choices=homes, default=list(homes))
    parser.add_argument("--method", default="item-knn")
    options = parser.parse_args()
    source = data_file("online-retail/online_retail.csv.gz")
    lines = pd.read_csv(source, dtype={"InvoiceNo": str, "StockCode": str, "CustomerID": "Int64"})
    lines = lines[lines["InvoiceDate"].str[:10] <= LAST_DAY]
    live = events_of(lines[lines["InvoiceDate"] >= FIRST_DAY])
    views = [event for event in live if event["event"] == "view"]
    # A pair whose purchases were all returned has the count of its views.
    expected = {**Counter((str(view["user"]), view["item"]) for view in views), **totals_of(lines)}

    rows = []
    for name in options.home:
        began = time.perf_counter()
        graph = replay(lines, homes[name], options.method)
        edges = graph.to_frame().itertuples()
        found = {(str(edge.user), str(edge.item)): edge.rating for edge in edges}
        wrong = sum(
            found.get(pair) != expected.get(pair) for pair in found.keys() | expected.keys()
        )
        kept = Counter(graph.events["id"].dropna())
        miscounted = sum(kept[view["id"]] != 1 for view in views)
        seconds = f"{time.perf_counter() - began:.0f} s"
        rows.append([name, f"{len(live):,}", f"{len(expected):,}", wrong, miscounted, seconds])
    headings = ["Home", "Live events", "Pairs", "Wrong pairs", "Views lost or doubled", "Time"]
    print(markdown_table(headings, rows))
    sys.exit(1 if any(row[3] or row[4] for row in rows) else 0)


if __name__ == "__main__":
    main()
