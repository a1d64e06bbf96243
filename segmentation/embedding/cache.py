"""Embeddings on disk, by model and text, shared by the processes of one machine.

Only a digest of each text is kept. A vector can still give its text away, hence `purge`.
"""

import hashlib
import sqlite3
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path

from segmentation.errors import Refusal

FILE_NAME = "embeddings.sqlite3"
SCHEMA = """CREATE TABLE IF NOT EXISTS embedding (
    text BLOB NOT NULL, model TEXT NOT NULL, vector BLOB NOT NULL, UNIQUE (text, model)
)"""


def read(folder: Path, model: str, texts: Iterable[str]) -> dict[str, bytes]:
    """The vectors of those texts that the cache has."""
    query = "SELECT vector FROM embedding WHERE text = ? AND model = ?"
    with _open(folder) as database:
        database.execute("BEGIN")
        return {
            text: vector for text in texts for (vector,) in database.execute(query, (_digest(text), model))
        }


def write(folder: Path, model: str, vectors: Mapping[str, bytes]) -> None:
    """Keep these vectors. Where another process was first, its vector stays."""
    rows = [(_digest(text), model, vector) for text, vector in vectors.items()]
    with _open(folder) as database:
        database.executemany("INSERT OR IGNORE INTO embedding VALUES (?, ?, ?)", rows)


def exists(folder: Path) -> bool:
    return (folder / FILE_NAME).exists()


def purge(folder: Path, texts: Iterable[str]) -> None:
    """Remove every model's vectors of these texts, leaving none of their bytes in the file."""
    if exists(folder):
        with _open(folder) as database:
            _remove(database, map(_digest, texts))


def keep_only(folder: Path, texts: Iterable[str], mark: int) -> None:
    """Purge the vectors of every other text, and record `mark` as the answer of `cleaned_at`."""
    with _open(folder) as database:
        surplus = {digest for (digest,) in database.execute("SELECT text FROM embedding")}
        surplus.difference_update(map(_digest, texts))
        _remove(database, surplus)
        database.execute(f"PRAGMA user_version = {mark:d}")


def cleaned_at(folder: Path) -> int:
    with _open(folder) as database:
        return int(database.execute("PRAGMA user_version").fetchone()[0])


def _remove(database: sqlite3.Connection, digests: Iterable[bytes]) -> None:
    database.execute("PRAGMA secure_delete = ON")
    if database.executemany("DELETE FROM embedding WHERE text = ?", zip(digests)).rowcount > 0:
        database.commit()
        # Pages that were once split keep stale copies of rows, which only a rewrite removes.
        database.execute("VACUUM")


def _digest(text: str) -> bytes:
    return hashlib.sha256(text.encode()).digest()


@contextmanager
def _open(folder: Path) -> Iterator[sqlite3.Connection]:
    """One transaction. The journal is SQLite's default, since a write-ahead log would outlive a purge."""
    path = folder / FILE_NAME
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with closing(sqlite3.connect(path, timeout=120)) as database, database:
            # Ten vectors fill such a page. The default size holds two and wastes a quarter of the file.
            database.execute("PRAGMA page_size = 16384")
            database.execute(SCHEMA)
            yield database
    except (OSError, sqlite3.DatabaseError) as error:
        raise Refusal(f"The embedding cache cannot be used: {error}. {path} is safe to delete.") from error
