"""Files through WebHDFS: a request for each directory."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa

from hive3migrate.common.coverage import Gap, Source
from hive3migrate.common.progress import Progress
from hive3migrate.remote.webhdfs import HdfsError, WebHdfs
from hive3migrate.storage.crawl import Crawl, Findings, Row, Step
from hive3migrate.storage.filesystems import Filesystems
from hive3migrate.storage.model import Extent, Wanted


class WebFiles:
    def __init__(
        self, client: WebHdfs, wanted: Wanted, filesystems: Filesystems, folder: Path, workers: int, progress: Progress
    ) -> None:
        self.sources = (Source("files", "webhdfs", client.url.name),)
        self._client = client
        self._prefix = filesystems.served_by(client.url.filesystems)
        self._trees, singles = (
            [key for key in keys if key.partition("/")[0] == self._prefix] for keys in (wanted.trees, wanted.singles)
        )
        first = [*(("tree", key) for key in self._trees), *(("single", key) for key in singles)]
        label = f"Paths from {client.url.name}"
        self._crawl = Crawl(first, self._take, workers=workers, folder=folder, label=label, progress=progress)

    def read(self, *, repeats_allowed: bool = False) -> Iterator[pa.Table]:
        return self._crawl.read(repeats_allowed=repeats_allowed)

    def extent(self) -> Extent:
        return Extent(covered=(*self._trees, *self._crawl.absent), holes=tuple(self._crawl.holes), one_namenode=True)

    def _take(self, step: Step) -> Findings:
        action, key, *after = step
        try:
            return self._page(key, *after) if action == "page" else self._own_line(key, deep=action == "tree")
        except HdfsError as error:
            if error.denied:
                return Findings(holes=[Gap(key, "denied", "Permission denied")])
            # Jobs remove their hidden work directories all the time.
            if error.missing and key.rpartition("/")[2].startswith((".", "_")):
                return Findings()
            reason = "it went away during the scan" if error.missing else f"WebHDFS refused: {error.message}"
            return Findings(holes=[Gap(key, "unseen", reason)])

    def _own_line(self, key: str, *, deep: bool) -> Findings:
        status = self._client.status(key.removeprefix(self._prefix))
        if status is None:
            return Findings(absent=[key])
        return Findings([(key, *status[1:])], steps=[("page", key, "")] if deep and status.is_directory else [])

    def _page(self, key: str, after: str) -> Findings:
        statuses, last = self._client.page(key.removeprefix(self._prefix), after)
        rows: list[Row] = [(f"{key}/{status.name}", *status[1:]) for status in statuses if status.name]
        steps: list[Step] = [] if last is None else [("page", key, last)]
        return Findings(rows, steps=steps + [("page", path, "") for path, is_directory, *_ in rows if is_directory])
