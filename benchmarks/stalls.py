"""A volunteer's cycle while 200 submits are stalled halfway and 20 downloads are paused, and with none."""

import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path

from benchmarks.load import lessons
from benchmarks.measure import print_table
from benchmarks.stalling import StalledSubmit, paused_download
from benchmarks.volunteer_client import VolunteerClient

SUBMITS = 200
DOWNLOADS = 20
CYCLES = 100


def time_cycles(person: VolunteerClient) -> list[str]:
    """The median and 95th percentile of the milliseconds to fetch and submit a passage."""
    times = []
    for _ in range(CYCLES):
        started = time.perf_counter()
        if not person.work(1):
            raise SystemExit("The study ran out of passages.")
        times.append(1000 * (time.perf_counter() - started))
    return [f"{statistics.median(times):.1f}", f"{statistics.quantiles(times, n=20)[-1]:.1f}"]


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, ExitStack() as stack:
        site, url, link = stack.enter_context(lessons(Path(folder, "site")))
        token, person = site.run("create_token").strip(), VolunteerClient(link)
        person.work(20)
        rows = [["none, before", *time_cycles(person)]]

        export = f"{url}/api/v1/studies/lessons/export.jsonl"
        with ExitStack() as downloads:
            for _ in range(DOWNLOADS):
                downloads.enter_context(paused_download(export, token))
            submits = [StalledSubmit(link) for _ in range(SUBMITS)]
            rows.append([f"{SUBMITS} submits and {DOWNLOADS} downloads", *time_cycles(person)])
            # Half of them come back, and the others go away.
            finished = sum(submit.finish() for submit in submits[::2])
            for submit in submits[1::2]:
                submit.link.close()
        rows.append(["none, after", *time_cycles(person)])

        dialogues = map(json.loads, site.run("export", "lessons").splitlines())
        stored = sum(len(dialogue.get("responses", [])) for dialogue in dialogues)
    print_table("One volunteer's cycle", ["Stalled", "Median, ms", "p95, ms"], rows)
    header = ["Stalled submits finished", "Acknowledged in all", "Stored"]
    print_table("Responses", header, [[finished, finished + person.acknowledged, stored]])
    if stored != finished + person.acknowledged:
        raise SystemExit("What was stored is not what was acknowledged.")


if __name__ == "__main__":
    main()
