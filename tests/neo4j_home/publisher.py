"""A publisher that is killed in the middle of a transaction.

python -m tests.neo4j_home.publisher MODEL_FILE TEXT N: die after the Nth query that holds TEXT.
"""

import os
import signal
import sys

import graphcf
from graphcf.neo4j import database, generations, publishing

if __name__ == "__main__":
    file, text, left = sys.argv[1], sys.argv[2], int(sys.argv[3])
    run, spans = database.Transaction.run, publishing.spans

    def run_and_die(tx, query, /, **parameters):
        global left
        rows = run(tx, query, **parameters)
        left -= text in query
        if not left:
            os.kill(os.getpid(), signal.SIGKILL)
        return rows

    database.Transaction.run = run_and_die
    publishing.spans = lambda size, *_: spans(size, 50)
    generations.BATCH = 50
    graphcf.Neo4jStore.connect().publish(graphcf.load(file), "home")
