"""The fitted part that an update goes on from, kept beside its generation as bytes.

It holds links and numbers of items, and nothing of any user.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from graphcf.files.archive import read_archive, write_archive
from graphcf.model import storage
from graphcf.model.shapes import ItemLinks
from graphcf.neo4j.batches import spans
from graphcf.neo4j.database import Database
from graphcf.neo4j.publish.generations import Draft
from graphcf.types import Floats, Id

PIECE = 16_000_000  # bytes in one transaction

_WRITE = """
MATCH (generation:GraphcfGeneration {id: $id})
CREATE (generation)-[:GRAPHCF_CHECKPOINT]->(:GraphcfCheckpoint {offset: $offset, bytes: $bytes})
"""
_READ = """
MATCH (:GraphcfGeneration {id: $id})-[:GRAPHCF_CHECKPOINT]->(piece)
WITH piece ORDER BY piece.offset RETURN piece.bytes AS bytes
"""


@storage.stored("Checkpoint")
@dataclass(frozen=True, eq=False)
class Checkpoint:
    part: int  # the id of the stored part that has these links
    items: list[Id]  # as Neo4j has them, in the order of the links' indices
    shape: ItemLinks
    popularity: Floats

    def write(self, draft: Draft) -> None:
        with TemporaryDirectory() as folder:
            write_archive(file := Path(folder, "checkpoint"), *storage.encode(self))
            content = file.read_bytes()
        for span in spans(len(content), PIECE):
            draft.write(_WRITE, offset=span.start, bytes=content[span])


def read_checkpoint(database: Database, generation: int) -> Checkpoint | None:
    if not (pieces := database.read(_READ, id=generation)):
        return None
    with TemporaryDirectory() as folder:
        file = Path(folder, "checkpoint")
        file.write_bytes(b"".join(piece["bytes"] for piece in pieces))
        archive = read_archive(file)
    return storage.decode(archive.content, archive.arrays, {})
