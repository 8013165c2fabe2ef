"""The places that take events, behind one set of calls."""

from graphcf.graph.carrying import with_live_of

import graphcf
from graphcf import store as journal

fit = graphcf.Popular().fit


class InMemory:
    def __init__(self, graph):
        self.model = fit(graph)

    def apply(self, changes):
        self.model.apply(changes)

    def take_export(self, graph):
        self.model = fit(with_live_of(graph, self.model.graph))

    def restart(self):
        pass

    def graphs(self):
        return [self.model.graph]

    def close(self):
        pass


class Refitted:
    """Two workers take turns, a command now and then, and each export is fitted over the file."""

    def __init__(self, graph, path):
        self.path, self.workers, self.turn = path, [], 0
        fit(graph).save(path)
        self.restart()

    def apply(self, changes):
        self.turn += 1
        if self.turn % 5:
            self.workers[self.turn % 2].apply(changes)
        else:
            journal.apply_to_file(self.path, changes)

    def take_export(self, graph):
        self.replace_file(graph)
        for worker in self.workers:
            assert worker.reload()

    def replace_file(self, graph):
        journal.refit(graph, fit, self.path)

    def restart(self):
        self.close()
        self.workers = [journal.LiveModel(self.path) for _ in range(2)]

    def graphs(self):
        return [self.workers[self.turn // 2 % 2].current().graph, journal.load(self.path).graph]

    def close(self):
        for worker in self.workers:
            worker.close()


class Replaced(Refitted):
    """Each export is fitted elsewhere, with no knowledge of the journal."""

    def replace_file(self, graph):
        fit(graph).save(self.path)


class FittedInTurns(Refitted):
    """An export is fitted over the file, elsewhere, or as a draft that names the journal."""

    def replace_file(self, graph):
        draft = self.path.with_name("draft.graphcf")
        if self.turn % 3 == 0:
            journal.refit(graph, fit, self.path)
        elif self.turn % 3 == 1:
            fit(graph).save(self.path)
        else:
            journal.refit(graph, fit, draft, f"{self.path}.journal")
            draft.replace(self.path)


class InNeo4j:
    def __init__(self, graph, store):
        self.store = store
        store.write(graph)
        self.model = store.publish(fit(graph), "shop")

    def apply(self, changes):
        self.model.apply(changes)

    def take_export(self, graph):
        self.store.write(graph)

    def restart(self):
        self.model = self.store.open("shop")

    def graphs(self):
        return [self.model.graph]

    def close(self):
        pass
