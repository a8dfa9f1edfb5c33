"""The replies in each transcript, with their prices. It is a cache, and can be deleted at any time.

It holds no words of a conversation. A reply that is in several transcripts counts for the one
that began first, and `tallies` keeps the sums, so that a report need not look at any reply.
"""

import json
import os
import sqlite3
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any, TypeVar

from forkmux.model import NamedTuple
from forkmux.model.go_on.spending import Origin, Quota, Reply, Standing, Tally
from forkmux.store.database import DamagedRow, is_damage, transaction
from forkmux.system import paths

T = TypeVar("T")
Priced = tuple[Reply, float | None, bool]  # with its cost, and whether that is the maker's price

_FORMAT = 1  # raise it when the schema, or what goes into it, changes
_SCHEMA = f"""
BEGIN;
CREATE TABLE about (prices TEXT, zone TEXT);
INSERT INTO about VALUES (NULL, NULL);
CREATE TABLE transcripts (
    number INTEGER PRIMARY KEY, facts TEXT, since REAL, owner TEXT, bookmark TEXT
);
CREATE TABLE replies (
    transcript INTEGER, key INTEGER, time REAL, model TEXT,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
    cost REAL, at_makers_price INTEGER,
    PRIMARY KEY (transcript, key)
) WITHOUT ROWID;
CREATE INDEX copies ON replies (key);
CREATE TABLE tallies (
    transcript INTEGER, day TEXT, model TEXT, replies INTEGER,
    input INTEGER, output INTEGER, cache_read INTEGER, cache_write INTEGER,
    cost REAL, at_makers_price INTEGER, last REAL
);
CREATE INDEX tallies_of ON tallies (transcript);
PRAGMA user_version = {_FORMAT};
COMMIT;
"""
# A reply may first be recorded while its output is still being counted.
_ADD = """
INSERT INTO replies VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)
ON CONFLICT (transcript, key) DO UPDATE SET
    (input, output, cache_read, cache_write, cost) =
    (excluded.input, excluded.output, excluded.cache_read, excluded.cache_write, excluded.cost)
WHERE excluded.output >= output
"""
_SHARING = """
SELECT DISTINCT other.transcript FROM replies own JOIN replies other USING (key)
WHERE own.transcript = ?
"""
_TALLY = """
INSERT INTO tallies
SELECT transcript, date(time, 'unixepoch', 'localtime') AS day, model, count(*),
    sum(input), sum(output), sum(cache_read), sum(cache_write),
    sum(cost), at_makers_price, max(time)
FROM replies own JOIN transcripts ours ON ours.number = own.transcript
WHERE own.transcript = ? AND NOT EXISTS (
    SELECT 1 FROM replies other JOIN transcripts theirs ON theirs.number = other.transcript
    WHERE other.key = own.key
    AND (theirs.since, theirs.owner, theirs.number) < (ours.since, ours.owner, ours.number))
GROUP BY day, model, cost IS NULL, at_makers_price
"""


class Transcript(NamedTuple):
    number: int
    name: str
    stamp: str
    origin: Origin | None
    # What it was last read with. Under other terms it must be read again from its start.
    read_stamp: str | None = None
    terms: str | None = None
    standing: Standing = Standing()


class Cache:
    def __init__(self, path: Path) -> None:
        self._path = path
        self._database = self._connect()
        self._untallied: set[int] = set()

    def close(self) -> None:
        self._database.close()

    def prepare(self, prices: str | None) -> None:
        """Costs from another edition of the price list are dropped, and another zone's days."""
        if self._one("PRAGMA user_version") != _FORMAT:
            self.start_over()
        if prices is None:
            return
        if self._one("SELECT prices FROM about") not in (prices, None):
            self.start_over()
        zone = f"{time.tzname} {time.timezone} {time.altzone}"
        if not self._one("SELECT 1 FROM about WHERE prices = ? AND zone = ?", prices, zone):
            with self.changing():
                self._database.execute("UPDATE about SET prices = ?, zone = ?", [prices, zone])
                self._untallied |= {one.number for one in self.transcripts().values()}

    def start_over(self) -> None:
        self.close()
        self._path.unlink(missing_ok=True)
        self._database = self._connect()
        self._database.executescript(_SCHEMA)

    @contextmanager
    def changing(self) -> Iterator[None]:
        """Around `add`, `put` and `put_replies`. The tallies follow at its end."""
        with transaction(self._database):
            yield
            numbers = [[number] for number in self._untallied]
            self._database.executemany("DELETE FROM tallies WHERE transcript = ?", numbers)
            self._database.executemany(_TALLY, numbers)
        self._untallied.clear()

    def transcripts(self) -> dict[str, Transcript]:
        """By name."""
        found = {}
        for number, facts in self._database.execute("SELECT number, facts FROM transcripts"):
            try:
                name, stamp, origin, read_stamp, terms, (*standing, quotas) = json.loads(facts)
                standing.append(tuple(map(Quota._make, quotas)) if quotas else ())
                whose, now = origin and Origin(*origin), Standing(*standing)
            except (TypeError, ValueError) as error:
                raise DamagedRow("a transcript's row cannot be read") from error
            found[name] = Transcript(number, name, stamp, whose, read_stamp, terms, now)
        return found

    def tallies(self) -> Mapping[int, list[Tally]]:
        """By the transcript's number."""
        found = defaultdict(list)
        for number, *tally in self._database.execute("SELECT * FROM tallies"):
            found[number].append(Tally(*tally))
        return found

    def bookmark(self, transcript: Transcript) -> dict[str, Any]:
        text = self._one("SELECT bookmark FROM transcripts WHERE number = ?", transcript.number)
        try:
            return dict(json.loads(text))
        except (TypeError, ValueError) as error:
            raise DamagedRow("a bookmark cannot be read") from error

    def add(self, name: str) -> Transcript:
        insert = "INSERT INTO transcripts VALUES (NULL, NULL, 0, '', '{}')"
        return Transcript(self._database.execute(insert).lastrowid or 0, name, "", None)

    def put(self, transcript: Transcript) -> None:
        update = "UPDATE transcripts SET facts = ? WHERE number = ?"
        self._database.execute(update, [json.dumps(transcript[1:]), transcript.number])

    def put_replies(
        self,
        transcript: Transcript,
        priced: Iterable[Priced],
        since: float,
        bookmark: Mapping[str, Any],
        *,
        is_addition: bool,
    ) -> None:
        from hashlib import blake2b

        def key(reply: Reply) -> int:
            digest = blake2b(reply.key.encode(errors="replace"), digest_size=8).digest()
            return int.from_bytes(digest, signed=True)

        number, owner = transcript.number, ascii(transcript.origin and transcript.origin.id)
        if not is_addition:
            self._drop_replies(number)
        update = "UPDATE transcripts SET since = ?, owner = ?, bookmark = ? WHERE number = ?"
        self._database.execute(update, [since, owner, json.dumps(bookmark), number])
        rows = ((number, key(reply), reply.time, *reply.usage, *price) for reply, *price in priced)
        self._database.executemany(_ADD, rows)
        self._tally_again(number)
        self.put(transcript)

    def forget(self, transcripts: Collection[Transcript]) -> None:
        with self.changing():
            for number in (transcript.number for transcript in transcripts):
                self._drop_replies(number)
                self._database.execute("DELETE FROM transcripts WHERE number = ?", [number])

    def _drop_replies(self, number: int) -> None:
        self._tally_again(number)
        self._database.execute("DELETE FROM replies WHERE transcript = ?", [number])

    def _tally_again(self, number: int) -> None:
        self._untallied |= {number, *(n for (n,) in self._database.execute(_SHARING, [number]))}

    def _one(self, query: str, *values: object) -> Any:
        return next((value for (value,) in self._database.execute(query, values).fetchall()), None)

    def _connect(self) -> sqlite3.Connection:
        os.close(os.open(self._path, os.O_CREAT | os.O_RDONLY, 0o600))
        database = sqlite3.connect(self._path, isolation_level=None)
        database.execute("PRAGMA secure_delete = ON")
        return database


def path() -> Path:
    return paths.state_dir() / "usage.db"


def using(work: Callable[[Cache], T], prices: str | None) -> T:
    """For one process at a time. If the file turns out damaged, `work` gets an empty one.

    `prices` names the edition of the price list, if `work` has to do with costs.
    """
    with closing(Cache(path())) as cache:
        try:
            cache.prepare(prices)
            return work(cache)
        except sqlite3.DatabaseError as error:
            if not is_damage(error):
                raise
        cache.start_over()
        cache.prepare(prices)
        return work(cache)
