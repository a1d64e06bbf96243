"""What an upgrade works out for rows that release 0.1.0 stored.

`upgrading/0.1.0.zip` is a backup made by that release, of invented studies whose dialogues have 8 utterances:

- `topics`: a topic study that had its 3 responses, and then one volunteer was excluded.
- `imported`: the same, with imported responses on two dialogues.
- `short`: two volunteers were excluded before a third came, so it never had its 3.
- `settling`: a topic study that stops when settled, and did so at 3 of 10.
- `experts`: d1 is in English and d2 in Japanese. The expert `started` has segmented d1, and `fresh` nothing.
"""

import json
from pathlib import Path
from zipfile import ZipFile

import pytest

from tests.support.site import Site

BACKUP = Path(__file__).parent / "upgrading" / "0.1.0.zip"


@pytest.fixture(scope="module", params=["backup", "data folder"])
def upgraded(request, tmp_path_factory):
    site = Site(tmp_path_factory.mktemp("upgraded") / "home")
    if request.param == "backup":
        site.run("restore", BACKUP)
    else:
        site.environment["DATABASE_URL"] = ""
        with ZipFile(BACKUP) as archive:
            archive.extractall(site.home, ["turnmark.db", "signing-key"])
        site.run("backup", "after.zip")
    return site


@pytest.mark.parametrize(
    ("study", "scored"), [("topics", [True]), ("imported", [True] * 2), ("short", [False])]
)
def test_a_dialogue_stays_scored_only_if_it_was_once_complete(upgraded, study, scored):
    lines = upgraded.run("export", study).stdout.splitlines()
    assert [not json.loads(line).get("unfinished") for line in lines] == scored


def test_studies_keep_the_peak_rule_unless_they_stop_when_settled(upgraded):
    chosen = dict(upgraded.sql("SELECT slug, aggregator FROM annotate_study WHERE unit = 'topic'"))
    assert chosen == {"topics": "peak", "settling": ""}
    assert upgraded.sql("SELECT counted FROM annotate_passage WHERE settled") == [(3,)]


def test_passages_know_their_words(upgraded):
    # Each English line has 5 words. Each Japanese one has 11 characters and no space, and counts as 6.
    words = upgraded.sql("SELECT words FROM annotate_passage ORDER BY dialogue_id")
    assert words == [(40,)] * 6 + [(48,)]


def test_only_blind_experts_are_taken_not_to_have_seen_results(upgraded):
    shown = upgraded.sql(
        """SELECT u.username, d.name FROM annotate_exposure e
        JOIN annotate_user u ON u.id = e.user_id JOIN annotate_study s ON s.id = e.study_id
        JOIN annotate_dialogue d ON d.study_id = s.id AND (d.id = e.dialogue_id OR d.id <= e.last_dialogue)
        WHERE s.slug = 'experts'"""
    )
    sighted = {(user, name) for user in ("admin", "owner", "viewer") for name in ("d1", "d2")}
    assert set(shown) == sighted | {("started", "d1")}


def test_stored_results_are_dropped_with_their_jobs(upgraded):
    assert upgraded.sql("SELECT id FROM annotate_derived UNION ALL SELECT id FROM annotate_job") == []
