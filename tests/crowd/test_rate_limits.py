from contextlib import suppress
from types import SimpleNamespace

import pytest
import requests

from annotate.crowd import rate_limits
from annotate.crowd.exclusions import take_in
from annotate.models import Response, Volunteer
from annotate.site import throttle
from annotate.site.throttle import Limit
from tests.support.volunteers import at_work, open_study, refusal, skip, take_time, visitor


@pytest.fixture(autouse=True)
def clock(monkeypatch):
    clock = SimpleNamespace(now=1000.0)
    monkeypatch.setattr(throttle, "time", SimpleNamespace(monotonic=lambda: clock.now))
    return clock


def test_a_limit_allows_its_burst_and_then_its_rate(clock):
    limit = Limit(burst=3, hourly=360)
    assert [limit.take("a") for _ in range(5)] == [0, 0, 0, 10, 10]
    assert limit.take("b") == 0
    clock.now += 25
    assert [limit.take("a") for _ in range(3)] == [0, 0, 5]
    limit.refund("a")
    assert limit.wait("a") == 0


def test_the_scale_multiplies_burst_and_rate(settings):
    settings.TURNMARK_RATE_SCALE = 2
    limit = Limit(burst=2, hourly=360)
    assert [limit.take("a") for _ in range(5)] == [0, 0, 0, 0, 5]


def test_memory_is_bounded(monkeypatch):
    monkeypatch.setattr(throttle, "MAX_KEYS", 2)
    limit = Limit(burst=1, hourly=1)
    for key in "abc":
        limit.spend(key)
    assert [bool(limit.wait(key)) for key in "abc"] == [False, True, True]


def test_a_client_is_its_network_whatever_its_headers_say(rf):
    def token(address, **headers):
        return throttle.client(rf.get("/", REMOTE_ADDR=address, **headers))

    assert token("2001:db8::1") == token("2001:db8::ffff:2") != token("2001:db8:0:1::1")
    assert token("::ffff:192.0.2.1") == token("192.0.2.1") != token("::ffff:192.0.2.2")
    assert token("192.0.2.1", HTTP_X_FORWARDED_FOR="192.0.2.9") == token("192.0.2.1")


@pytest.mark.django_db
def test_300_students_behind_one_address_all_take_part():
    study = open_study((4,), responses=300, practice=False)
    students = [at_work(study) for _ in range(300)]
    assert sum(student.work(1) for student in students) == 300


@pytest.mark.django_db
class TestAScript:
    @pytest.fixture(autouse=True)
    def fiftieth(self, settings):
        """10 joins, 20 wasted passages and 40 in all for a network."""
        settings.TURNMARK_RATE_SCALE = 0.02

    def test_cannot_make_volunteers_without_end_or_keep_others_out(self):
        study = open_study(responses=100)
        for _ in range(10):
            at_work(study)
        reply = refusal(visitor(study.volunteer_path).next_passage)
        assert (reply.status_code, reply.headers["Retry-After"]) == (429, "720")
        assert Volunteer.objects.count() == 10
        assert at_work(study, address="192.0.2.1")

    def test_cannot_read_the_study_by_skipping(self, settings):
        settings.TURNMARK_RATE_SCALE = 0.1
        person = at_work(open_study([4] * 9))
        for _ in range(5):
            skip(person)
        assert refusal(skip, person).status_code == 429

    @pytest.mark.parametrize(("unhurried", "stored"), [(False, 20), (True, 40)])
    def test_is_stopped_sooner_than_readers_are_but_no_submit_is_refused(
        self, monkeypatch, unhurried, stored
    ):
        monkeypatch.setattr(rate_limits.PASSAGES_A_VOLUNTEER, "burst", 10_000)
        monkeypatch.setattr(rate_limits, "FASTEST_SECONDS_AN_UTTERANCE", 60)
        study = open_study([8] * 9, responses=100)
        people = [at_work(study) for _ in range(10)]
        for person in people * 5:
            if person.page.is_passage:
                if unhurried:
                    take_time(3)
                person.submit([])
            with suppress(requests.HTTPError):
                person.next_passage()
        assert Response.objects.count() == stored


@pytest.mark.django_db
class TestHastyResponses:
    NETWORK = "192.0.2.1"

    def tally(self, study):
        """Responses that count, by their own flag and by the passages' counts, and those set aside."""
        places = sum(study.passages.values_list("counted", flat=True))
        return study.responses.counted().count(), places, study.responses.filter(set_aside=True).count()

    def test_past_the_first_30_they_are_kept_but_take_no_place(self):
        study = open_study([70] * 35, responses=1)
        script = visitor(f"{study.volunteer_path}?PROLIFIC_PID=5f1a", self.NETWORK)
        while script.next_passage():
            # The time that a client reports decides nothing.
            script.follow([("seconds", "300")])
        assert self.tally(study) == (30, 30, 5)
        assert visitor(study.volunteer_path, "192.0.2.2").work(3) == 3
        assert take_in(study) == 5
        assert self.tally(study) == (38, 38, 0)

    def test_each_response_at_a_human_pace_counts_and_allows_one_more(self, settings, clock):
        settings.TURNMARK_RATE_SCALE = 0.1
        study = open_study([70] * 9, responses=1)
        person = visitor(study.volunteer_path, self.NETWORK)
        for pace in ["fast"] * 5 + ["human", "fast", "fast"]:
            person.next_passage()
            take_time(5 if pace == "human" else 0)
            person.submit([])
            clock.now += 3600
        set_aside = list(study.responses.order_by("pk").values_list("set_aside", flat=True))
        assert set_aside == [False, False, False, True, True, False, False, True]

    def test_a_repeat_uses_up_nothing(self, settings):
        settings.TURNMARK_RATE_SCALE = 0.1
        study = open_study([70] * 3, responses=1)
        person = at_work(study, address=self.NETWORK)
        form = person.page
        for _ in range(4):
            person.page = form
            person.submit([])
        person.work()
        assert self.tally(study) == (3, 3, 0)

    @pytest.mark.parametrize(
        ("address", "headers", "set_aside"),
        [
            ("127.0.0.1", {}, 0),
            ("::1", {}, 0),
            ("127.0.0.1", {"HTTP_X_FORWARDED_FOR": "127.0.0.1"}, 2),
            ("127.0.0.1", {"HTTP_X_REAL_IP": NETWORK}, 2),
        ],
    )
    def test_only_a_direct_loopback_client_is_exempt(self, settings, address, headers, set_aside):
        settings.TURNMARK_RATE_SCALE = 0.1
        study = open_study([70] * 5, responses=1)
        script = visitor(study.volunteer_path, address)
        script.django.defaults |= headers
        assert script.work() == 5
        assert self.tally(study)[2] == set_aside

    def test_a_secure_request_has_passed_a_proxy(self, rf):
        assert not throttle.is_local(rf.get("/", secure=True))

    def test_long_turns_take_longer_to_read(self):
        assert not rate_limits.is_hasty(3, utterances=4, words=40)
        assert rate_limits.is_hasty(3, utterances=4, words=1400)
