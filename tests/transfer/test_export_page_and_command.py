"""The export page and command: which aggregator they use, and what a slow reader holds open."""

import io
import json

import pytest
from django.core.management import call_command
from django.db import connection

from tests.support.builders import add_response, make_member, make_study
from tests.support.files import exported


@pytest.mark.django_db
def test_exports_follow_the_studys_aggregator(client):
    study = make_study(aggregator="majority")
    for number, segments in enumerate([[3, 5], [3, 5], [8], [8], [8]]):
        add_response(study.dialogues.get(), f"v{number}", segments)
    client.force_login(make_member(study, "owner"))
    assert "aggregator (majority)" in client.get("/studies/talks/export/").text
    download = client.get("/studies/talks/export/download/", {"aggregator": ""})
    assert json.loads(download.getvalue())["segmentations"] == {"crowd": [8]}
    assert exported("talks")[0]["segmentations"] == {"crowd": [8]}
    assert exported("talks", "--aggregator", "peak")[0]["segmentations"] == {"crowd": [3, 5]}


@pytest.mark.django_db(transaction=True)
def test_the_command_holds_no_snapshot_while_it_waits_for_its_reader():
    make_study(lengths=[8, 8])
    in_transaction = []

    class Pipe(io.BytesIO):
        def write(self, data):
            in_transaction.append(connection.in_atomic_block)
            return super().write(data)

    output = io.TextIOWrapper(Pipe())
    call_command("export", "talks", stdout=output)
    assert (set(in_transaction), len(output.buffer.getvalue().splitlines())) == ({False}, 2)
