from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest
from django.db import connection, transaction

from annotate.studies.lifecycle import publish
from annotate.studies.snapshot import consistent, load_corpus
from metrics.boundaries import to_lengths
from tests.support.builders import add_cut, add_response, make_study


@pytest.mark.django_db
def test_a_corpus_holds_what_was_stored_and_knows_what_is_unfinished():
    study = make_study(lengths=[4, 5])
    first = study.dialogues.get(name="d1")
    add_cut(first, "expert", [1, 3])
    add_response(first, "v", [2, 2], satellites="0101", seconds=9.5)
    publish(study, 1)
    one, two = load_corpus(study).dialogues
    assert to_lengths(one.segmentations["expert"]) == [1, 3]
    (response,) = one.responses
    assert (to_lengths(response.boundaries), response.satellites.tolist(), response.seconds) == (
        [2, 2],
        [False, True, False, True],
        9.5,
    )
    assert (one.unfinished, two.unfinished) == (False, True)


@pytest.mark.django_db(transaction=True)
def test_a_snapshot_neither_sees_nor_delays_a_response_that_arrives_meanwhile():
    study = make_study()
    dialogue = study.dialogues.get()

    def respond():
        add_response(dialogue, "v", [8])
        connection.close()

    with consistent():
        assert study.responses.count() == 0
        with ThreadPoolExecutor() as pool:
            pool.submit(respond).result()
        assert study.responses.count() == 0
    assert study.responses.count() == 1


@pytest.mark.django_db(transaction=True)
def test_work_put_off_until_a_snapshot_ends_is_done_unless_it_fails():
    done = []
    with suppress(KeyError), consistent():
        transaction.on_commit(lambda: done.append("failed"))
        raise KeyError
    with consistent():
        transaction.on_commit(lambda: done.append("succeeded"))
        assert done == []
    assert done == ["succeeded"]
    assert transaction.get_autocommit()
