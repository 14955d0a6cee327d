"""Walking a live file system in small steps, several at once, and saving them so that another run can go on."""

import json
import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import astuple, dataclass, field
from pathlib import Path
from queue import SimpleQueue

import pyarrow as pa

from hive3migrate.common.atomic import replacing
from hive3migrate.common.coverage import Gap
from hive3migrate.common.errors import UserError
from hive3migrate.common.progress import Progress
from hive3migrate.storage.model import PATHS, MayRepeat, path_rows

Step = tuple[str, ...]
Row = tuple[str, bool, int, str | None, str | None, int, bool]
ROW = [name for name in PATHS.names if name not in ("directory", "name")]

_FORMAT = 1
_SAVE_SECONDS = 2.0
_SAVE_ROWS = 100_000


@dataclass(frozen=True)
class Findings:
    rows: list[Row] = field(default_factory=list)
    holes: list[Gap] = field(default_factory=list)
    absent: list[str] = field(default_factory=list)
    steps: list[Step] = field(default_factory=list)
    """What is to be done next."""


class Crawl:
    def __init__(
        self,
        first: Iterable[Step],
        take: Callable[[Step], Findings],
        *,
        workers: int,
        folder: Path,
        label: str,
        progress: Progress,
    ) -> None:
        self._first, self._take, self._workers = list(first), take, workers
        self._folder, self._label, self._progress = folder, label, progress
        self.holes: list[Gap] = []
        self.absent: list[str] = []

    def read(self, *, repeats_allowed: bool) -> Iterator[pa.Table]:
        saved = sorted(self._folder.glob(f"*.v{_FORMAT}.arrow"))
        if saved and not repeats_allowed:  # tables may have come and gone since, and the steps with them
            raise MayRepeat
        self.holes, self.absent = [], []
        waiting = dict.fromkeys(self._first)
        for path in saved:
            yield self._restored(path, waiting)
        yield from self._walk(list(waiting), len(saved))

    def _restored(self, path: Path, waiting: dict[Step, None]) -> pa.Table:
        try:
            with pa.OSFile(str(path)) as file:
                rows = pa.ipc.open_file(file).read_all()
            notes = json.loads(rows.schema.metadata[b"notes"])
        except (OSError, pa.ArrowException) as error:
            raise UserError(f"{path} is damaged. Delete {self._folder}, and scan again.") from error
        waiting |= dict.fromkeys(map(tuple, notes["steps"]))
        for step in notes["done"]:
            waiting.pop(tuple(step), None)
        self.holes += [Gap(*hole) for hole in notes["holes"]]
        self.absent += notes["absent"]
        return rows.replace_schema_metadata()

    def _walk(self, waiting: list[Step], number: int) -> Iterator[pa.Table]:
        """Depth first, which keeps few steps waiting."""
        finished: SimpleQueue[Future[Findings]] = SimpleQueue()
        running: dict[Future[Findings], Step] = {}
        found, saved_at, paths = Findings(), time.monotonic(), 0
        done: list[Step] = []
        pool = ThreadPoolExecutor(self._workers)
        try:
            while waiting or running:
                while waiting and len(running) < 4 * self._workers:
                    future = pool.submit(self._take, waiting[-1])
                    running[future] = waiting.pop()
                    future.add_done_callback(finished.put)
                future = finished.get()
                result = future.result()
                found.rows.extend(result.rows)
                found.holes.extend(result.holes)
                found.absent.extend(result.absent)
                found.steps.extend(result.steps)
                done.append(running.pop(future))
                waiting += result.steps
                due = len(found.rows) >= _SAVE_ROWS or time.monotonic() - saved_at >= _SAVE_SECONDS
                if due or not (waiting or running):
                    rows = self._save(number, found, done)
                    found, done, saved_at, number = Findings(), [], time.monotonic(), number + 1
                    self._progress(self._label, paths := paths + len(rows), None)
                    yield rows
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            if done:
                self._save(number, found, done)

    def _save(self, number: int, found: Findings, done: list[Step]) -> pa.Table:
        values = zip(*found.rows, strict=True) if found.rows else [()] * len(ROW)
        columns = {name: pa.array(column, PATHS.field(name).type) for name, column in zip(ROW, values, strict=True)}
        rows = path_rows(**columns)
        notes = {"done": done, "steps": found.steps, "holes": list(map(astuple, found.holes)), "absent": found.absent}
        schema = PATHS.with_metadata({"notes": json.dumps(notes)})
        with (
            replacing([self._folder / f"{number:08}.v{_FORMAT}.arrow"]) as (draft,),
            pa.ipc.new_file(str(draft), schema, options=pa.ipc.IpcWriteOptions(compression="zstd")) as writer,
        ):
            writer.write_table(rows)
        self.holes += found.holes
        self.absent += found.absent
        return rows
