"""Every way into a store, behind one set of calls. Events and an export's rows are dictionaries."""

import re
from contextlib import suppress

import pandas as pd

import graphcf
from graphcf.errors import UnknownIdError
from graphcf.events.changes import Event, Forget, Merge, Rate, Undo, Unrate
from graphcf.server import upkeep
from graphcf.server.served import Journaled, Published
from graphcf.server.service import Service
from graphcf.store import LiveModel
from tests.events.oracle import DAY, HOUR
from tests.neo4j_home.database import query_file, run
from tests.server.hosts import client_of

START = 1_704_070_807.0  # 2024-01-01, just after 01:00
fit = graphcf.Popular().fit


class Clock:
    def __init__(self):
        self.now = START

    def wait(self, seconds=60):
        self.now += seconds
        return self.now

    def go_to(self, hour):
        """Go on to that hour, in UTC, of the next day."""
        self.now = (self.now // DAY + 1) * DAY + hour * HOUR + 7
        return self.now


def graph_of(rows, has_stars=False):
    """Read an export now. It has the columns that some row fills, and any for stars."""
    frame = pd.DataFrame(rows)
    frame = frame.loc[:, frame.notna().any() | (frame.columns == "rating") & has_stars]
    if "time" in frame:
        frame["time"] = pd.to_datetime(frame["time"], unit="s")
    frame = frame.rename(columns={"position": "time"})
    options = {"scale": (1, 5)} if has_stars else {"kind": "counts"}
    return graphcf.RatingGraph.from_frame(frame, **options, **{name: name for name in frame})


class Home:
    """By default, each change goes to `model().apply`."""

    takes_exports = True
    has_file = False

    def model(self):
        raise NotImplementedError

    def apply(self, changes):
        return self.model().apply(changes)

    def record(self, events):
        """Return how many of the events were new."""
        return len(self.apply([Event(**event) for event in events]))

    def rate(self, user, item, value, now):
        self.apply([Rate(user, item, value, time=now)])

    def unrate(self, user, item, now):
        self.apply([Unrate(user, item, now)])

    def undo(self, user, item, time):
        self.apply([Undo(user, item, time)])

    def forget(self, user):
        self.apply([Forget(user)])

    def merge(self, visitor, account):
        self.apply([Merge(visitor, account)])

    def ratings(self, users):
        """Return {(user, item): value}, by way of one user's fold at a time."""
        model, found = self.model(), {}
        for user in users:
            with suppress(UnknownIdError):
                found |= {(user, rated.item): rated.rating for rated in model.ratings_of(user)}
        return found

    def knows(self, user):
        with suppress(UnknownIdError):
            self.model().ratings_of(user)
            return True
        return False

    def restart(self):
        pass

    def close(self):
        pass


class InMemory(Home):
    """A model with no store. A restart is a save under a new name."""

    takes_exports = False

    def __init__(self, graph, path):
        self._model, self._path = fit(graph), path

    def model(self):
        return self._model

    def restart(self):
        self._path = self._path.with_stem(f"{self._path.stem}+")
        self._model.save(self._path)
        self._model = graphcf.load(self._path)


class Scripts(Home):
    """Each change is a script that loads the file and saves it. An export is fitted over it."""

    has_file = True

    def __init__(self, graph, path):
        self.path = path
        fit(graph).save(path)

    def model(self):
        return graphcf.load(self.path)

    def apply(self, changes):
        made = (model := self.model()).apply(changes)
        model.save(self.path)
        return made

    def take(self, graph, add=False, force=False):
        graphcf.refit(graph, self.path, add=add, force=force)
        self.reload()

    def put_in_place(self, content):
        self.reload()
        (draft := self.path.with_name("draft")).write_bytes(content)
        draft.replace(self.path)
        self.reload()

    def fit_elsewhere(self, graph, folder):
        """Move a file into place whose fit knew nothing of this store."""
        fit(graph).save(folder / "elsewhere.graphcf")
        self.put_in_place((folder / "elsewhere.graphcf").read_bytes())

    def reload(self):
        """A file that nothing has served or changed has no store, so a server starts and ends."""
        LiveModel(self.path).close()


class Workers(Scripts):
    """Two live models on one file. Each reads what the other wrote."""

    def __init__(self, graph, path):
        super().__init__(graph, path)
        self._workers = []
        self.restart()

    def model(self):
        return self._workers[0].current()

    def apply(self, changes):
        self._workers.reverse()
        return self._workers[1].apply(changes)

    def reload(self):
        for worker in self._workers:
            worker.reload()

    def restart(self):
        self.close()
        self._workers = [LiveModel(self.path) for _ in range(2)]

    def close(self):
        for worker in self._workers:
            worker.close()


class InNeo4j(Home):
    """Without a graph, it opens what is published already."""

    def __init__(self, graph, store):
        if graph is not None:
            store.write(graph)
            store.publish(fit(graph), "shop")
        self.store, self._model = store, store.open("shop")

    def model(self):
        return self._model

    def take(self, graph, add=False, force=False):
        self.store.write(graph, replace=not add, force=force)

    def restart(self):
        self._model = self.store.publish(fit(self.store.read(model="shop")), "shop")


class CypherFiles(InNeo4j):
    """The files of cypher/ write and fold. Only an import and an undo go through Python."""

    def record(self, events):
        added = 0
        for event in events:
            request = {name: value for name, value in event.items() if value is not None}
            pair = {side: request.pop(side) for side in ("user", "item")}
            added += sum(row["added"] for row in self._run("record", **pair, request=request))
        return added

    def rate(self, user, item, value, now):
        self._run("rate", user=user, item=item, rating=value)

    def unrate(self, user, item, now):
        self._run("unrate", user=user, item=item)

    def forget(self, user):
        self._run("forget", user=user)

    def merge(self, visitor, account):
        self._run("merge", user=visitor, into=account)

    def ratings(self, users):
        rows = [(user, row) for user in users for row in self._run("ratings", user=user)]
        return {(user, row["item"]): row["rating"] for user, row in rows}

    def _run(self, name, **parameters):
        query = query_file(name)
        if "request" in parameters:
            query = re.sub(r"(?m)^WITH \{.*\} AS request$", "WITH $request AS request", query)
        return run(self.store, query, model="shop", **parameters)


class OverHttp:
    """The calls of a home that has `served`, by way of the service."""

    def _serve(self, served):
        self.service = Service({"shop": served})
        self.http = client_of(self.service)

    def record(self, events):
        return self._post("/events", events)["recorded"]

    def rate(self, user, item, value, now):
        self._post("/rate", {"user": user, "item": item, "rating": value})

    def unrate(self, user, item, now):
        self._post("/unrate", {"user": user, "item": item})

    def forget(self, user):
        self._post("/forget", {"user": user})

    def merge(self, visitor, account):
        self._post("/merge", {"user": visitor, "into": account})

    def ratings(self, users):
        replies = {user: self.http.get("/ratings", params={"user": user}) for user in users}
        return {
            (user, rated["item"]): rated["rating"]
            for user, reply in replies.items()
            if reply.status_code != 404
            for rated in reply.raise_for_status().json()
        }

    def _post(self, path, body):
        return self.http.post(path, json=body).raise_for_status().json()


class ServedFile(OverHttp, Scripts):
    def __init__(self, graph, path):
        super().__init__(graph, path)
        self._serve(Journaled(path))

    def model(self):
        return self.service.model()

    def apply(self, changes):
        return self.service.served.apply(changes)

    def reload(self):
        upkeep.reload(self.service, "shop")
        assert not self.service.served.reload_failed

    def close(self):
        self.service.served.close()


class ServedNeo4j(OverHttp, InNeo4j):
    def __init__(self, graph, store):
        super().__init__(graph, store)
        self._serve(Published(self.model()))
