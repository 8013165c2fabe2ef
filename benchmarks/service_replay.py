"""A shop's year through `graphcf serve`: Online Retail, a month at a time.

    python -m benchmarks.service_replay [--months 13]

The first month is fitted. Each later one is sent to POST /events, and then the shop exports all
that it has and refits over the served file. Half way, the server is killed while it takes events,
and the whole month is sent again. The last month is in no export. The run fails unless the served
graph ends as the one that a single read of the file gives.
"""

import argparse
import sys
import tempfile
import time
from contextlib import ExitStack, suppress
from pathlib import Path
from threading import Timer

import httpx
import pandas as pd

import graphcf
from benchmarks.common import ROOT, data_file, note
from benchmarks.load import run_graphcf
from tests.server.hosts import Command, as_a_command, http_to

BATCH = 1_500  # events, which fit in one body


def send(server: Command, lines: pd.DataFrame) -> None:
    """A guest has no id to record an event for, so their orders come with the export."""
    events = [
        {
            "user": int(line.CustomerID),
            "item": line.StockCode,
            "amount": line.Quantity,
            "time": line.InvoiceDate,
            "basket": line.InvoiceNo,
            "id": line.Index,
        }
        for line in lines.dropna(subset="CustomerID").itertuples()
    ]
    with http_to(server.address) as http:
        for start in range(0, len(events), BATCH):
            http.post("/events", json=events[start : start + BATCH]).raise_for_status()


def edges(graph: graphcf.RatingGraph) -> set[tuple[object, ...]]:
    return set(graph.to_frame().itertuples(index=False, name=None))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--months", type=int, default=13)
    options = parser.parse_args()
    source = data_file("online-retail/online_retail.csv.gz")
    lines = pd.read_csv(source, dtype={"InvoiceNo": str, "StockCode": str, "CustomerID": "Int64"})
    month_of = lines["InvoiceDate"].str[:7]
    first, *later = sorted(set(month_of))[: options.months]

    started = time.perf_counter()
    with tempfile.TemporaryDirectory() as folder, ExitStack() as running:
        export, served = Path(folder, "orders.csv"), Path(folder, "shop.graphcf")

        def export_up_to(month: str) -> Path:
            lines[month_of <= month].to_csv(export, index=False)
            return export

        run_graphcf(ROOT, "fit", export_up_to(first), "-o", served)
        server = running.enter_context(as_a_command(served, "--workers", 2))
        for at, month in enumerate(later):
            note(month)
            if at == len(later) // 2:
                (kill := Timer(0.5, running.close)).start()
                with suppress(httpx.TransportError):
                    send(server, lines[month_of == month])
                kill.join()
                server = running.enter_context(as_a_command(served, "--workers", 2))
            send(server, lines[month_of == month])
            if month != later[-1]:
                run_graphcf(ROOT, "fit", export_up_to(month), "-o", served)
        running.close()
        ours = edges(graphcf.load(served).graph)
        theirs = edges(graphcf.RatingGraph.read(export_up_to(later[-1])))
    print(
        f"{len(later) + 1} months in {time.perf_counter() - started:.0f} s. One read gives "
        f"{len(theirs):,} edges; {len(theirs - ours)} of them are missing from the served graph, "
        f"which has {len(ours - theirs)} others."
    )
    sys.exit(0 if ours == theirs else 1)


if __name__ == "__main__":
    main()
