"""The fitted part that an update goes on from, kept beside its generation as bytes.

It holds links and numbers of items, and nothing of any user.
"""

from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

from graphcf.files.archive import read_archive, write_archive
from graphcf.model import storage
from graphcf.model.shapes import ItemLinks
from graphcf.neo4j.database import Database
from graphcf.neo4j.publish.generations import Draft
from graphcf.spill import spill_folder
from graphcf.types import Floats, Id

PIECE = 16_000_000  # bytes in one transaction

_WRITE = """
MATCH (generation:GraphcfGeneration {id: $id})
CREATE (generation)-[:GRAPHCF_CHECKPOINT]->(:GraphcfCheckpoint {offset: $offset, bytes: $bytes})
"""
_READ = """
MATCH (:GraphcfGeneration {id: $id})-[:GRAPHCF_CHECKPOINT]->(piece {offset: $offset})
RETURN piece.bytes AS bytes
"""


@storage.stored("Checkpoint")
@dataclass(frozen=True, eq=False)
class Checkpoint:
    part: int  # the id of the stored part that has these links
    items: list[Id]  # as Neo4j has them, in the order of the links' indices
    shape: ItemLinks
    popularity: Floats

    def write(self, draft: Draft) -> None:
        with TemporaryDirectory(dir=spill_folder()) as folder:
            write_archive(path := Path(folder, "checkpoint"), *storage.encode(self))
            with path.open("rb") as file:
                for offset in range(0, path.stat().st_size, PIECE):
                    draft.write(_WRITE, offset=offset, bytes=file.read(PIECE))


def read_checkpoint(database: Database, generation: int) -> Checkpoint | None:
    with TemporaryDirectory(dir=spill_folder()) as folder:
        with (path := Path(folder, "checkpoint")).open("wb") as file:
            while rows := database.read(_READ, id=generation, offset=file.tell()):
                file.write(rows[0]["bytes"])
        if not path.stat().st_size:
            return None
        archive = read_archive(path, "copied")
    return storage.decode(archive.content, archive.arrays, {})
