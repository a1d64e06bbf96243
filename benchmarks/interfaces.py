"""How long a researcher waits for each feature, by page, API and command, as the study grows."""

import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import requests

from benchmarks.files import write_study
from benchmarks.load import volunteering
from benchmarks.measure import print_table
from benchmarks.sites import Site

SIZES = (10, 250, 1000)
POLLS = 3000
Timing = tuple[str, str, float]

# A feature's page and its API route, under the study's address.
READS = {
    "Overview": ("", ""),
    "Dialogue list": ("dialogues/", "dialogues/"),
    "Vote peaks": ("dialogues/5/", "dialogues/5/consensus/"),
    "Vote peaks, weighted": (
        "dialogues/5/?aggregator=weighted",
        "dialogues/5/consensus/?aggregator=weighted",
    ),
    "Vote-peak figure": ("dialogues/5/votes.svg", "dialogues/5/votes.svg"),
    "Expert's dialogue": ("dialogues/5/segment/", "dialogues/5/"),
    "Review": ("review/", "review/"),
    "Comparison, once computed": ("comparison/", "comparison/"),
    "Crowd analysis, once computed": ("crowd/", "crowd/"),
    "Volunteers": ("volunteers/", "volunteers/"),
    "Model runs": ("models/", "runs/"),
    "Settings": ("settings/", "settings/"),
}


def seconds(work: Callable[[], object], repeats: int = 1) -> float:
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def fetch(session: requests.Session, address: str, waiting: str = "<h2>Computing") -> None:
    """Poll until the result is ready, as a page or a script would while the worker computes it."""
    for _ in range(POLLS):
        reply = session.get(address)
        reply.raise_for_status()
        if reply.status_code != 202 and waiting.encode() not in reply.content:
            return
        time.sleep(0.2)
    raise SystemExit(f"{address} never had a result.")


class Interfaces:
    """Times each feature through the pages, the API and the commands of one running site."""

    def __init__(self, site: Site, url: str, study_file: Path) -> None:
        self.site, self.url, self.file = site, url, study_file
        self.browser, self.api = site.browser(), site.api()
        self.pages, self.routes = f"{url}/studies/s/", f"{url}/api/v1/studies/s/"

    def each(self, feature: str, **interfaces: Callable[[], object]) -> Iterator[Timing]:
        return ((feature, interface, seconds(work)) for interface, work in interfaces.items())

    def command(self, *arguments: str | Path) -> Callable[[], object]:
        return partial(self.site.run, *arguments)

    def upload(self, session: requests.Session, address: str) -> requests.Response:
        with self.file.open("rb") as file:
            reply = session.post(address, files={"files": file})
        reply.raise_for_status()
        return reply

    def import_by_page(self) -> None:
        preview = self.upload(self.browser, f"{self.url}/studies/by-page/data/")
        self.browser.post(preview.url).raise_for_status()

    def run_by_page(self) -> None:
        run = self.browser.post(f"{self.pages}models/new/trigger/", {"name": "by-page"})
        run.raise_for_status()
        fetch(self.browser, run.url, waiting="In progress")

    def run_by_api(self) -> None:
        self.api.post(f"{self.routes}runs/", json={"method": "trigger", "name": "by-api"}).raise_for_status()
        fetch(self.api, f"{self.routes}runs/", waiting='"active"')

    def timings(self) -> Iterator[Timing]:
        for slug in ("by-page", "by-api"):
            self.api.post(
                f"{self.url}/api/v1/studies/", json={"slug": slug, "title": slug}
            ).raise_for_status()
        yield from self.each(
            "Import",
            command=self.command("import_corpus", "s", self.file),
            page=self.import_by_page,
            API=partial(self.upload, self.api, f"{self.url}/api/v1/studies/by-api/imports/"),
        )
        yield from self.each(
            "Publish",
            command=self.command("publish", "s", "--responses", "25"),
            page=lambda: self.browser.post(
                f"{self.url}/studies/by-page/publish/", {"responses_wanted": 25}
            ).raise_for_status(),
            API=lambda: self.api.post(
                f"{self.url}/api/v1/studies/by-api/publish/", json={}
            ).raise_for_status(),
        )
        yield from self.each(
            "Run `trigger`",
            command=self.command("segment", "s", "--method", "trigger"),
            page=self.run_by_page,
            API=self.run_by_api,
        )
        for feature, path, option in (
            ("Comparison", "comparison/", "--json"),
            ("Crowd analysis", "crowd/", "--crowd-analysis"),
        ):
            # The page and the API share stored results, so each asks for a different aggregator.
            yield from self.each(
                feature,
                command=self.command("compare", "s", option),
                page=partial(fetch, self.browser, self.pages + path),
                API=partial(fetch, self.api, f"{self.routes}{path}?aggregator=majority"),
            )
        for feature, (page, route) in READS.items():
            yield feature, "page", seconds(partial(fetch, self.browser, self.pages + page), 9)
            yield feature, "API", seconds(partial(fetch, self.api, self.routes + route), 9)
        yield from self.each(
            "Export",
            command=self.command("export", "s"),
            page=partial(fetch, self.browser, f"{self.pages}export/download/?format=jsonl"),
            API=partial(fetch, self.api, f"{self.routes}export.jsonl"),
        )
        with volunteering(self.site.publish("s", 1000), 20, pause=1):
            waits = []
            for _ in range(10):
                time.sleep(0.5)
                waits.append(seconds(partial(fetch, self.browser, self.pages)))
        yield "Overview as votes arrive, slowest of 10", "page", max(waits)
        yield from self.each(
            "Backup, of three such studies", command=self.command("backup", self.file.with_suffix(".zip"))
        )
        yield from self.each(
            "Delete",
            page=lambda: self.browser.post(
                f"{self.url}/studies/by-page/delete/", {"confirm": "by-page"}
            ).raise_for_status(),
            API=lambda: self.api.delete(
                f"{self.url}/api/v1/studies/by-api/?confirm=by-api"
            ).raise_for_status(),
        )


def measure(dialogues: int) -> list[Timing]:
    with tempfile.TemporaryDirectory() as folder:
        study_file = Path(folder, "study.jsonl")
        write_study(study_file, dialogues)
        site = Site(Path(folder, "home"))
        with site.serve() as server:
            return list(Interfaces(site, server.url, study_file).timings())


def main() -> None:
    rows = [
        [*sizes[0][:2], *(timing[2] for timing in sizes), f"{sizes[-1][2] / sizes[0][2]:.1f}"]
        for sizes in zip(*map(measure, SIZES), strict=True)
    ]
    header = ["Feature", "Interface", *(f"{size:,} dialogues" for size in SIZES), "Largest ÷ smallest"]
    print_table("Seconds waited; a dialogue has 300 utterances and 100 responses", header, rows)


if __name__ == "__main__":
    main()
