"""No client holds up another, and none is waited for without end, directly or behind either proxy."""

import json
import random
import select
import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, suppress

import psutil
import psycopg
import pytest
import requests

from annotate.site.gateway import THREADS
from annotate.site.gateway.application import ALL_FORMS_BYTES
from annotate.site.middleware import MAX_FORM_BYTES
from benchmarks.stalling import StalledSubmit, connect, paused_download, send_head, status_of
from benchmarks.volunteer_client import VolunteerClient
from tests.support.postgres import common_server
from tests.support.proxies import ROUTES_IN, reached
from tests.support.site import Site, wait_until

STALLED = 2 * max(THREADS.values())
EXPORT = "/api/v1/studies/large/export.jsonl"
IMPORTS = "/api/v1/studies/large/imports/"
MULTIPART = "multipart/form-data; boundary=x"


def study_text(name, dialogues, characters):
    words = random.Random(0).randbytes(characters // 2).hex()
    utterances = [{"speaker": "AB"[index % 2], "text": words} for index in range(20)]
    return "\n".join(json.dumps({"id": f"{name}{n}", "utterances": utterances}) for n in range(dialogues))


def prepare(site):
    """A study for volunteers, and one whose export is too large for the buffers between server and client."""
    site.environment["TURNMARK_RATE_SCALE"] = "100"
    for name, size in {"talks": (5, 10), "large": (200, 4000)}.items():
        (site.home.parent / "study.jsonl").write_text(study_text(name, *size))
        site.run("import_corpus", name, "study.jsonl")
    site.token = site.run("create_token").stdout.strip()
    site.authorised = {"Authorization": f"Bearer {site.token}"}
    site.path = site.publish("talks", 1000).removeprefix(site.url)


@pytest.fixture(scope="module")
def patient(tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("patient") / "home", TURNMARK_CLIENT_SECONDS="600")
    prepare(site)
    site.server = site.serve()
    yield site
    site.stop()


@pytest.fixture(scope="module")
def impatient(patient):
    """A second server of the same site."""
    shared = {"DATABASE_URL": patient.environment.get("DATABASE_URL", ""), "TURNMARK_CLIENT_SECONDS": "1"}
    site = Site(patient.home, **shared)
    site.server = site.serve()
    yield site
    site.stop()


def stored(site):
    [(count,)] = site.sql("SELECT count(*) FROM annotate_response")
    return count


def web_process(site):
    [web] = [
        child
        for child in psutil.Process(site.server.pid).children()
        if "--multiprocessing-fork" in child.cmdline()
    ]
    return web


def connections_to(site):
    links = web_process(site).net_connections()
    return [each for each in links if each.laddr.port == site.port and each.status != psutil.CONN_LISTEN]


def read_to_the_end(link):
    received = bytearray()
    with link, suppress(ConnectionResetError):
        link.setsockopt(socket.SOL_SOCKET, socket.SO_RCVBUF, 2**20)
        while block := link.recv(2**20):
            received += block
    return bytes(received)


@pytest.mark.parametrize("proxy", ROUTES_IN)
def test_stalled_submits_and_paused_downloads_hold_up_nobody_and_can_finish(patient, proxy, tmp_path):
    with reached(patient, proxy, tmp_path) as url, ExitStack() as links:
        before = stored(patient)
        submits = [StalledSubmit(url + patient.path) for _ in range(STALLED)]
        downloads = [
            links.enter_context(paused_download(url + EXPORT, patient.token)) for _ in range(STALLED)
        ]

        assert requests.get(f"{url}/healthz", timeout=60).ok
        assert VolunteerClient(url + patient.path).work(1) == 1
        whole = requests.get(url + EXPORT, headers=patient.authorised, timeout=60).content
        assert len(whole.splitlines()) == 200

        assert stored(patient) == before + 1
        assert all(submit.finish() for submit in submits)
        assert stored(patient) == before + 1 + STALLED
        assert read_to_the_end(downloads[0]).partition(b"\r\n\r\n")[2] == whole


@pytest.mark.parametrize("proxy", ROUTES_IN)
def test_a_stalled_submit_and_a_paused_download_are_given_up(patient, impatient, proxy, tmp_path):
    with reached(impatient, proxy, tmp_path) as url:
        before = stored(patient)
        download = paused_download(url + EXPORT, patient.token)
        submit = StalledSubmit(url + patient.path)
        with download, submit.link:
            if proxy != "caddy":
                # Caddy passes on no answer while it is still waiting for the body.
                assert status_of(submit.link) == 408
            if hasattr(socket, "TCP_USER_TIMEOUT"):
                wait_until(lambda: not connections_to(impatient))
        assert stored(patient) == before
    assert "Traceback" not in impatient.log.read_text()


def test_neither_silence_nor_a_trickle_keeps_a_connection(impatient):
    assert read_to_the_end(connect(impatient.url)) == b""
    with send_head("POST", f"{impatient.url}/sign-in/", {"Content-Length": 10_000}) as link:
        link.settimeout(0.2)
        answer = b""
        for _ in range(300):
            with suppress(TimeoutError):
                answer = link.recv(12)
                break
            link.sendall(b"a")
    assert answer == b"HTTP/1.1 408"


def test_a_submit_that_is_cut_short_is_not_stored(patient):
    before = stored(patient)
    submit = StalledSubmit(patient.url + patient.path)
    submit.link.sendall(submit.rest[:-1])
    submit.link.shutdown(socket.SHUT_WR)
    assert b" 30" not in read_to_the_end(submit.link)[:12]
    assert VolunteerClient(patient.url + patient.path).work(1) == 1
    assert stored(patient) == before + 1


@pytest.mark.parametrize(("path", "status"), [("/sign-in/", 413), (IMPORTS, 401), ("/api/v1/docs/", 401)])
def test_a_strangers_large_body_is_refused_before_it_is_sent(patient, path, status):
    headers = {"Content-Type": MULTIPART, "Content-Length": 10**9, "Authorization": "Bearer tm_wrong"}
    with send_head("POST", patient.url + path, headers) as link:
        assert status_of(link) == status


def test_a_body_of_no_declared_size_is_refused_once_it_passes_the_limit(patient):
    with send_head("POST", f"{patient.url}/sign-in/", {"Transfer-Encoding": "chunked"}) as link:
        link.sendall(b"%x\r\n%s" % (MAX_FORM_BYTES + 1, bytes(MAX_FORM_BYTES + 1)))
        assert status_of(link) == 413


def test_unfinished_large_forms_cannot_fill_the_disk_or_keep_volunteers_out(patient):
    sent = []
    with ExitStack() as links:
        for _ in range(ALL_FORMS_BYTES // MAX_FORM_BYTES + 8):
            headers = {"Content-Length": MAX_FORM_BYTES}
            link = links.enter_context(send_head("POST", f"{patient.url}/sign-in/", headers))
            with suppress(ConnectionError):
                link.sendall(bytes(MAX_FORM_BYTES - 1))
            sent.append(link)
        refused, _, _ = select.select(sent, [], [], 60)
        assert status_of(refused[0]) == 503
        assert VolunteerClient(patient.url + patient.path).work(1) == 1


@pytest.mark.parametrize("proxy", ROUTES_IN)
def test_a_researcher_can_upload_more_than_a_form_holds(patient, proxy, tmp_path):
    text = study_text("upload", 40, 4000)
    assert len(text) > MAX_FORM_BYTES
    with reached(patient, proxy, tmp_path) as url, requests.Session() as api:
        api.headers.update(patient.authorised)
        api.post(f"{url}/api/v1/studies/", json={"slug": proxy, "title": proxy}).raise_for_status()
        api.post(
            f"{url}/api/v1/studies/{proxy}/imports/", files={"files": ("a.jsonl", text)}
        ).raise_for_status()
        export = api.get(f"{url}/api/v1/studies/{proxy}/export.jsonl").text
    assert [json.loads(line)["id"] for line in export.splitlines()] == [f"upload{n}" for n in range(40)]


def test_researchers_who_wait_for_a_lock_leave_threads_for_volunteers(tmp_path):
    site = Site(tmp_path / "home", DATABASE_URL=common_server().new_database())
    (tmp_path / "study.jsonl").write_text(study_text("talks", 2, 10))
    for name in ("talks", "busy"):
        site.run("import_corpus", name, "study.jsonl")
    authorised = {"Authorization": f"Bearer {site.run('create_token').stdout.strip()}"}
    link = site.publish("talks")

    def replace_link():
        return requests.post(f"{site.url}/api/v1/studies/busy/link/replace/", headers=authorised, timeout=120)

    waiting = (
        "SELECT count(*) FROM pg_stat_activity WHERE wait_event_type = 'Lock' AND datname = current_catalog"
    )
    try:
        site.serve()
        with ThreadPoolExecutor(STALLED) as pool:
            with closing(psycopg.connect(site.environment["DATABASE_URL"])) as holder:
                holder.execute("SELECT 1 FROM annotate_study WHERE slug = 'busy' FOR UPDATE")
                replies = [pool.submit(replace_link) for _ in range(STALLED)]
                wait_until(lambda: site.sql(waiting) == [(THREADS["researchers"],)])
                assert requests.get(f"{site.url}/healthz", timeout=60).ok
                assert VolunteerClient(link).work(1) == 1
            assert all(reply.result().ok for reply in replies)
    finally:
        site.stop()
