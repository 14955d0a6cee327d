"""Summing a stream of paths into facts about each location, in memory that follows the locations and not the files."""

from collections.abc import Iterable
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc

from hive3migrate.common.columns import flat, positions
from hive3migrate.inventory import entries
from hive3migrate.inventory.counts import COUNTS, HIVE_NAME, PUBLIC, by_directory, from_above, total
from hive3migrate.inventory.locations import Locations
from hive3migrate.storage.model import PATHS, MayRepeat
from hive3migrate.storage.paths import split

_ROUND_ROWS = 500_000
_OWN = ["owner", "group", "mode", "has_acl"]


@dataclass(frozen=True)
class Tally:
    facts: pa.Table
    """A row for each location: the counts, owners and own line of LOCATIONS, and whether it was `present` at all."""
    entries: pa.Table


def tally(stream: Iterable[pa.Table], locations: Locations) -> Tally:
    counter = _Counter(locations)
    counter.add(PATHS.empty_table())
    for rows in stream:
        counter.add(rows)
    return counter.result()


class _Counter:
    """Directories wait until they are about as many as the locations, so that hashing those costs no more than they."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations
        self._round = max(_ROUND_ROWS, len(locations) // 3)
        self._file_locations = _may_be_files(locations.keys)
        self._directories: list[pa.Table] = []
        self._odd_files: list[pa.Table] = []
        self._waiting = 0
        self._counts: list[pa.Table] = []
        self._own_lines: list[pa.Table] = []
        self._entries: list[pa.Table] = []
        self._entry_limit = self._round

    def add(self, rows: pa.Table) -> None:
        if self._waiting >= self._round:
            self._look_up()
        if len(self._file_locations):  # such a file stands for its own directory
            is_location = pc.is_in(rows["path"], self._file_locations)
            rows = rows.set_column(1, "directory", pc.if_else(is_location, rows["path"], rows["directory"]))
            files = rows.filter(pc.and_not(is_location, rows["is_directory"]))
            ids = pc.index_in(files["path"], self._locations.keys) if len(files) else positions(0)
            self._own_lines.append(files.select(_OWN).append_column("id", ids))
        directories, odd = by_directory(rows)
        self._directories.append(directories)
        self._odd_files.append(rows.select(["directory", "name"]).filter(odd))
        self._waiting += len(directories) + odd.true_count

    def _look_up(self) -> None:
        directories, files = pa.concat_tables(self._directories), pa.concat_tables(self._odd_files)
        self._directories, self._odd_files, self._waiting = [], [], 0
        homes = flat(files["directory"]).dictionary_encode()
        found = self._locations.index.nearest(pa.concat_arrays([homes.dictionary, *directories["path"].chunks]))
        places = found[len(homes.dictionary) :]
        own = pc.and_(pc.equal(places["below"], ""), pc.greater(directories["directories"], 0))
        if pc.any(pc.and_(own, pc.greater(directories["directories"], 1))).as_py():
            raise MayRepeat
        self._own_lines.append(directories.select(_OWN).append_column("id", places["id"]).filter(own))
        self._counts.append(from_above(directories, places["id"], places["below"]))
        if sum(map(len, self._counts)) > 2 * max(len(self._locations), self._round):
            self._counts = [total(pa.concat_tables(self._counts), ["id", "owner"])]
        self._entries.append(entries.of_directories(directories, places))
        self._entries.append(entries.of_files(files["name"], found.take(homes.indices), self._locations.orc))
        if sum(map(len, self._entries)) > self._entry_limit:
            self._entries = [entries.capped(pa.concat_tables(self._entries))]
            self._entry_limit = max(self._round, 4 * len(self._entries[0]))

    def result(self) -> Tally:
        self._look_up()
        size = len(self._locations)
        own_lines = pa.concat_tables(self._own_lines)
        if pc.count_distinct(own_lines["id"]).as_py() < len(own_lines):
            raise MayRepeat
        facts = _spread(own_lines, size)
        listed = entries.capped(pa.concat_tables(self._entries))
        nearest = pa.concat_tables(self._counts)
        self._counts, self._own_lines, self._entries = [], [], []
        facts["unlisted_names"] = _unlisted(nearest, listed, size)
        counts = pa.concat_tables([nearest, *self._held_by_others(nearest)])
        facts["directory_owners"] = _owners(counts, "directories", size)
        facts["file_owners"] = _owners(counts, "all_files", size)
        sums = _spread(total(counts.select(["id", *PUBLIC]), ["id"]), size)
        facts["present"] = sums["files"].is_valid()
        return Tally(pa.table(facts | {name: pc.fill_null(sums[name], 0) for name in PUBLIC}), listed)

    def _held_by_others(self, counts: pa.Table) -> Iterable[pa.Table]:
        while len(counts):
            parents = self._locations.parents.take(counts["id"])
            counts = from_above(counts.select(["owner", *COUNTS]), parents["id"], parents["below"])
            yield counts


def _may_be_files(keys: pa.Array) -> pa.Array:
    """The locations named like files. Hive lets a partition point at one, but files are too many to look up."""
    named = keys.filter(pc.invert(pc.match_substring_regex(keys, r"(=[^/]*|\.db)$")))
    names = split(named)[1]
    return named.filter(pc.match_substring_regex(names, rf"\.[a-zA-Z]\w*$|^part-|{HIVE_NAME}"))


def _spread(rows: pa.Table, size: int) -> dict[str, pa.Array]:
    """Put rows with distinct ids at those positions, with nulls between."""
    order = pc.index_in(positions(size), flat(rows["id"]))
    return {name: flat(rows[name]).take(order) for name in rows.column_names if name != "id"}


def _unlisted(nearest: pa.Table, listed: pa.Table, size: int) -> pa.Array:
    odd = pa.table({"id": nearest["id"], "names": pc.add(nearest["other_names"], nearest["hidden_names"])})
    named = listed["location_id"].filter(pc.equal(listed["kind"], "other_name"))
    both = [odd.filter(pc.greater(odd["names"], 0)), pa.table({"id": named, "names": pa.repeat(-1, len(named))})]
    return pc.fill_null(_spread(total(pa.concat_tables(both), ["id"]), size)["names"], 0)


def _owners(counts: pa.Table, of: str, size: int) -> pa.Array:
    pairs = counts.select(["id", "owner"]).filter(pc.and_(pc.greater(counts[of], 0), counts["owner"].is_valid()))
    owners = flat(pairs["owner"]).dictionary_encode()
    names = owners.dictionary.sort()
    width = max(len(names), 1)
    codes = pc.index_in(owners.dictionary, names).take(owners.indices)
    joined = flat(pc.add(pc.multiply(pairs["id"].cast(pa.int64()), width), codes)).unique().sort()
    ids = pc.divide(joined, width)
    lengths = ids.cast(pa.int32()).value_counts()
    spread = _spread(pa.table({"id": lengths.field("values"), "length": lengths.field("counts")}), size)["length"]
    offsets = pa.concat_arrays([pa.array([0]), pc.cumulative_sum(pc.fill_null(spread, 0))]).cast(pa.int32())
    return pa.ListArray.from_arrays(offsets, names.take(pc.subtract(joined, pc.multiply(ids, width))))
