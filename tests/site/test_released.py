"""What each release stored opens, whole, in this one.

`released/VERSION.zip` is a backup of a small invented site. `VERSION.json` has its export, its link, an API
token, and the cookies of a volunteer who has passages left. Add a pair at each release; never edit one.
"""

import json
import re
from pathlib import Path
from zipfile import ZipFile

import pytest
import requests

from benchmarks.volunteer_client import VolunteerClient
from tests.support.site import PASSWORD

RELEASES = sorted((Path(__file__).parent / "released").glob("*.zip"))


def holds(now, then):
    """A later release may add keys, but may lose or change nothing."""
    if isinstance(then, dict):
        return all(key in now and holds(now[key], value) for key, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then))
    return now == then


def without_repeats(lines):
    """Release 0.1.0 wrote the study's codebook and origins on every line. They are now on the first alone."""
    first, *rest = lines
    repeated = [(key, first.get(key)) for key in ("codebook", "origins")]
    return [
        first,
        *({key: value for key, value in line.items() if (key, value) not in repeated} for line in rest),
    ]


@pytest.mark.parametrize("backup", RELEASES, ids=lambda path: path.stem)
@pytest.mark.parametrize("kept_as", ["backup", "data folder"])
def test_a_released_site_opens_whole(site, backup, kept_as):
    then = json.loads(backup.with_suffix(".json").read_text())
    if kept_as == "backup":
        site.run("restore", backup)
    else:
        site.environment["DATABASE_URL"] = ""
        with ZipFile(backup) as archive:
            archive.extractall(site.home, ["turnmark.db", "signing-key"])
    site.serve()

    authorised = {"Authorization": f"Bearer {then['token']}"}
    export = requests.get(f"{site.url}/api/v1/studies/kept/export.jsonl", headers=authorised)
    assert holds([json.loads(line) for line in export.iter_lines()], without_repeats(then["export"]))

    volunteer = VolunteerClient(site.url + then["path"])
    volunteer.session.cookies.update(then["cookies"])
    assert volunteer.work() == then["passages_left"]

    researcher = requests.Session()
    (token,) = re.findall(r'"csrfmiddlewaretoken" value="(\w+)"', researcher.get(f"{site.url}/sign-in/").text)
    fields = {"csrfmiddlewaretoken": token, "username": "admin", "password": PASSWORD}
    assert researcher.post(f"{site.url}/sign-in/?next=/studies/kept/models/", fields).url.endswith("/models/")
