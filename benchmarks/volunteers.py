"""Server CPU to fetch and submit one 60-utterance passage, badge page included, beside Potato's."""

import csv
import os
import statistics
import tempfile
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from functools import partial
from multiprocessing import get_context
from pathlib import Path

from benchmarks import potato
from benchmarks.measure import CORPORA, print_table
from benchmarks.servers import Server
from benchmarks.sites import Site
from benchmarks.volunteer_client import VolunteerClient

ROUNDS = 5
PEOPLE = 5
PASSAGES = 20
LENGTH = 60
CUTS = (7, 16, 28, 39, 51)
WANTED = 25
Cycle = Callable[[], None]


def dialogues(count: int, length: int) -> list[list[tuple[str, str]]]:
    with (CORPORA / "talkmoves.csv").open(newline="", encoding="utf-8") as file:
        turns = [(row["speaker"], row["content"]) for row in csv.DictReader(file)]
    starts = (number * length % (len(turns) - length) for number in range(count))
    return [turns[start : start + length] for start in starts]


def build_site(home: Path, count: int, passages_each: int, finished: int) -> str:
    """A published study whose first `finished` passages are full. Run it in a process of its own."""
    import django

    os.environ.update(DJANGO_SETTINGS_MODULE="turnmark.settings", TURNMARK_HOME=str(home), DATABASE_URL="")
    django.setup()
    from annotate.models import Dialogue, Reservation, Response, Volunteer
    from annotate.site.upgrades import prepare_database
    from annotate.studies.lifecycle import create_study, publish
    from annotate.studies.passages import recount

    prepare_database()
    study = create_study("bench", passage_length=LENGTH)
    length = passages_each * (LENGTH - 1) + 1
    Dialogue.objects.bulk_create(
        Dialogue(study=study, name=f"d{number}", length=length, speakers=speakers, texts=texts)
        for number, turns in enumerate(dialogues(count, length))
        for speakers, texts in [zip(*turns, strict=True)]
    )
    publish(study, WANTED)
    people = Volunteer.objects.bulk_create(Volunteer(study=study, pseudonym=f"v{n}") for n in range(finished))
    done = [
        (passage, people[(passage.rank * WANTED + place) % finished])
        for passage in study.passages.order_by("rank")[:finished]
        for place in range(WANTED)
    ]
    Reservation.objects.bulk_create(
        Reservation(passage=passage, volunteer=person, outcome="done", expires_at=study.created_at)
        for passage, person in done
    )
    Response.objects.bulk_create(
        Response(
            study=study,
            dialogue_id=passage.dialogue_id,
            volunteer=person,
            passage=passage,
            start=passage.start,
            stop=passage.stop,
            boundaries="".join("01"[gap in CUTS] for gap in range(LENGTH - 1)),
        )
        for passage, person in done
    )
    recount(study)
    return study.volunteer_path


def turnmark_volunteer(link: str, script: bool) -> Cycle:
    client = VolunteerClient(link)
    client.next_passage()

    def cycle() -> None:
        client.submit([client.page.gaps[cut] for cut in CUTS], like_the_script=script)
        if not client.next_passage():
            raise RuntimeError("The study ran out of passages")

    return cycle


def potato_volunteer(url: str, reloads: bool) -> Cycle:
    return partial(potato.Annotator(url, reloads=reloads).cycle, CUTS)


def milliseconds(server: Server, arrive: Callable[[], Cycle]) -> float:
    people = [arrive() for _ in range(PEOPLE)]
    before = server.cpu_seconds()
    for cycle in people * PASSAGES:
        cycle()
    return 1000 * (server.cpu_seconds() - before) / (PEOPLE * PASSAGES)


def seconds_to_start(serve: Callable[[], AbstractContextManager[Server]]) -> float:
    times = []
    for _ in range(ROUNDS):
        with serve() as server:
            times.append(server.seconds_to_start)
    return statistics.median(times)


def main() -> None:
    with ExitStack() as stack:
        root = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        sites = {}
        for name, size in {"60 dialogues": (60, 1, 0), "100,000 responses": (1000, 5, 4000)}.items():
            site = Site(root / str(size[0]))
            with ProcessPoolExecutor(1, get_context("spawn")) as pool:
                sites[name] = site, pool.submit(build_site, site.home, *size).result()
        serve_potato = partial(potato.serve, root, dialogues(60, LENGTH))
        empty = (Site(root / f"empty-{number}") for number in range(ROUNDS))
        starts: dict[str, Callable[[], AbstractContextManager[Server]]] = {
            "Potato, 60 dialogues": serve_potato,
            **{f"Turnmark, {name}": partial(site.serve, path) for name, (site, path) in sites.items()},
            "Turnmark, to the sign-in page": partial(site.serve, "/"),
            "Turnmark, first ever, creating its database": lambda: next(empty).serve("/"),
        }
        seconds = [seconds_to_start(serve) for serve in starts.values()]

        peer = stack.enter_context(serve_potato())
        cases = {
            "Potato, one rendering": (peer, partial(potato_volunteer, peer.url, False)),
            "Potato, as its own client does it": (peer, partial(potato_volunteer, peer.url, True)),
        }
        for name, (site, path) in sites.items():
            server = stack.enter_context(site.serve(path))
            for browser, script in {"no JavaScript": False, "JavaScript": True}.items():
                arrive = partial(turnmark_volunteer, server.url + path, script)
                cases[f"Turnmark, {name}, {browser}"] = server, arrive
        # The cases take turns, so that a change in the machine's load affects them all alike.
        rounds = [[milliseconds(*case) for case in cases.values()] for _ in range(ROUNDS)]

    medians = [statistics.median(column) for column in zip(*rounds, strict=True)]
    print_table(
        "One passage, fetched and submitted",
        ["Server", "CPU (ms)", "Times cheaper than one rendering", "Than Potato's own client"],
        [
            (name, f"{cost:.1f}", f"{medians[0] / cost:.1f}", f"{medians[1] / cost:.1f}")
            for name, cost in zip(cases, medians, strict=True)
        ],
    )
    print_table(
        "Start-up to the first page",
        ["Server", "Seconds", "Share of Potato's"],
        [
            (name, f"{took:.2f}", f"{took / seconds[0]:.2f}")
            for name, took in zip(starts, seconds, strict=True)
        ],
    )


if __name__ == "__main__":
    main()
