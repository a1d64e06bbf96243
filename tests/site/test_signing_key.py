"""The signing key and the site's lock go with the database, whichever data folder a process has."""

import re
import sqlite3
from contextlib import closing
from zipfile import ZipFile

import pytest

from benchmarks.volunteer_client import VolunteerClient
from tests.support.needs import ROOT
from tests.support.postgres import own_server
from tests.support.site import Site, wait_until

RELEASED = ROOT / "tests/site/released/0.1.0.zip"


@pytest.fixture
def elsewhere(site, tmp_path):
    """The same database as `site`, from another data folder."""
    url = site.environment.get("DATABASE_URL") or f"sqlite:///{site.home}/turnmark.db"
    other = Site(tmp_path / "elsewhere", DATABASE_URL=url)
    other.home.mkdir()
    yield other
    other.stop()


@pytest.fixture
def released(site, tmp_path):
    """Makes `site` a data folder of release 0.1.0, and returns another folder that names its database."""
    site.environment["DATABASE_URL"] = ""
    with ZipFile(RELEASED) as archive:
        archive.extractall(site.home, ["turnmark.db", "signing-key"])
    other = Site(tmp_path / "elsewhere", DATABASE_URL=f"sqlite:///{site.home}/turnmark.db")
    other.home.mkdir()
    return other


def released_key():
    with ZipFile(RELEASED) as archive:
        return archive.read("signing-key").decode()


def migrations(site):
    return site.sql("SELECT name FROM django_migrations WHERE app = 'annotate'")


def test_a_second_server_a_backup_and_a_restore_from_another_folder(site, elsewhere, tmp_path):
    (tmp_path / "chat.txt").write_text("A: shall we meet\nB: fine\nA: and where\nB: here\n")
    site.run("import_corpus", "talks", "chat.txt")
    link = site.publish("talks")
    first, second = site.serve(), elsewhere.serve()
    volunteer = VolunteerClient(link)
    page = volunteer.next_passage()
    [pseudonym] = re.findall(r'data-owner="\d+:(.+?)"', page.text)
    page.url = page.url.replace(site.url, elsewhere.url)
    page.way.url = page.way.url.replace(site.url, elsewhere.url)
    volunteer.submit([2])
    assert pseudonym in site.run("export", "talks").stdout

    elsewhere.kill(second)
    elsewhere.run("backup", "site.zip")
    assert "being served" in elsewhere.run("restore", "site.zip", "--replace", check=False).stderr
    site.kill(first)
    moved = Site(tmp_path / "moved")
    moved.run("restore", "site.zip")
    assert moved.signing_key() == site.signing_key()


def test_a_worker_keeps_a_restore_out_even_after_postgresql_restarts(tmp_path):
    postgres = own_server()
    site = Site(tmp_path / "home", DATABASE_URL=postgres.new_database())
    elsewhere = Site(tmp_path / "elsewhere", DATABASE_URL=site.environment["DATABASE_URL"])

    def locked():
        return site.sql("SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [(1,)]

    try:
        site.run("backup", "site.zip")
        site.start("worker")
        wait_until(lambda: list(site.home.glob("workers/*")))
        postgres.stop()
        postgres.start()
        wait_until(locked)
        assert "Stop that first" in elsewhere.run("restore", "site.zip", check=False).stderr
    finally:
        site.stop()
        postgres.remove()


def test_two_folders_that_open_a_new_database_at_once_migrate_it_once(site, elsewhere):
    site.home.mkdir()
    commands = [each.start("create_token") for each in (site, elsewhere)]
    assert [command.wait(120) for command in commands] == [0, 0]
    assert len(migrations(site)) == len(set(migrations(site)))


@pytest.mark.parametrize("signed_in", [True, False], ids=["with sessions", "without sessions"])
def test_an_older_database_takes_no_key_from_a_folder_that_is_not_its_own(site, released, signed_in):
    if not signed_in:
        site.sql("DELETE FROM django_session")
    assert "TURNMARK_HOME" in released.run("backup", "site.zip", check=False).stderr
    # What any command of release 0.1.0 left in a new folder.
    (released.home / "signing-key").write_text("another key")
    (released.home / "migrate.lock").touch()
    assert "signing key is not in" in released.run("create_token", check=False).stderr
    assert migrations(site) == [("0001_initial",)]

    site.run("create_token")
    (site.home / "signing-key").write_text("a later change")
    for each in (site, released):
        each.run("create_token")
        assert each.signing_key() == released_key()


def test_a_key_that_signed_the_databases_sessions_is_taken_from_any_folder(released):
    (released.home / "signing-key").write_text(released_key())
    (released.home / "migrate.lock").touch()
    released.run("create_token")
    assert released.signing_key() == released_key()


def test_a_site_whose_key_is_lost_can_go_on_with_a_new_one(released):
    (released.home / "signing-key").touch()
    released.run("create_token")
    assert len(released.signing_key()) >= 50


def test_a_copy_of_the_database_is_kept_until_its_upgrade_succeeds(site, released):
    # The first migration passes, and the second fails on this.
    site.sql(
        "CREATE TRIGGER obstacle BEFORE INSERT ON django_migrations WHEN NEW.name LIKE '0003%' "
        "BEGIN SELECT RAISE(ABORT, 'in the way'); END"
    )
    for _ in range(2):
        [copy] = re.findall(r"move (\S+) to", site.run("create_token", check=False).stderr)
        with closing(sqlite3.connect(copy)) as database:
            applied = database.execute("SELECT name FROM django_migrations WHERE app = 'annotate'").fetchall()
        assert applied == [("0001_initial",)] != migrations(site)

    site.sql("DROP TRIGGER obstacle")
    site.run("create_token")
    assert not list(site.home.glob("*before-upgrade*"))
    assert site.signing_key() == released_key()


def test_a_database_from_a_newer_release_is_refused(site):
    site.run("create_token")
    site.sql(
        "INSERT INTO django_migrations (app, name, applied) VALUES ('annotate', '0999_next', '2030-01-01')"
    )
    assert "newer Turnmark" in site.run("serve", "--port", site.port, check=False).stderr
