"""Taking in one more day of Online Retail: `update` beside reading, fitting and publishing.

    python -m benchmarks.neo4j_update

It starts a server of its own.
"""

import time
from collections.abc import Callable
from statistics import median

import pandas as pd

import graphcf
from benchmarks.common import data_file, markdown_table, note
from benchmarks.neo4j_server import run

DAYS = 3


def seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start


def compare(store: graphcf.Neo4jStore) -> str:
    lines = pd.read_csv(data_file("online-retail/online_retail.csv.gz"), dtype=str)
    dates = lines["InvoiceDate"].str[:10]
    days = sorted(set(dates))[-DAYS:]
    note("Importing")
    store.write(lines[dates < days[0]])
    model = graphcf.fit(store.read())
    served, _ = store.publish(model, "held"), store.publish(model, "elsewhere")
    ways: dict[str, Callable[[], object]] = {
        "`update` in the process that published or last updated": served.update,
        "`update` in a new process": lambda: (
            graphcf.Neo4jStore(store.driver).open("elsewhere").update()
        ),
        "Read, fit and publish": lambda: store.publish(graphcf.fit(store.read()), "refitted"),
    }
    store.publish(model, "refitted")
    times: dict[str, list[float]] = {way: [] for way in ways}
    for day in days:
        note(day)
        store.write(lines[dates == day])
        for way, work in ways.items():
            times[way].append(seconds(work))
    slowest = median(times["Read, fit and publish"])
    return markdown_table(
        [f"One more day, median of {DAYS}", "seconds", "times as fast"],
        [[way, f"{median(t):.1f}", f"{slowest / median(t):.1f}"] for way, t in times.items()],
    )


if __name__ == "__main__":
    run(compare)
