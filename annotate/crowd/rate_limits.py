"""Rate limits for each volunteer and each network address. A submit is never refused.

A full lecture hall and a malicious script both send many requests from one address, so volume cannot tell
them apart. Waste can: passages that are skipped, left unanswered, or answered faster than anyone could read
them. So each passage counts as wasted when it is shown, and is refunded when answered in a plausible time.

Any limit that admits a lecture hall would still let a script fill a small study. So only a limited number
of an address's hasty responses are counted. The rest are stored but set aside, for an owner to review.
"""

from collections.abc import Hashable

from django.http import HttpRequest

from annotate.models import Study, Volunteer
from annotate.site.throttle import Allowance, Limit, client, is_local
from annotate.studies.passages import WORDS_AN_UTTERANCE

FASTEST_SECONDS_AN_UTTERANCE = 0.25

JOINS_A_NETWORK = Limit(burst=500, hourly=250)
PASSAGES_A_NETWORK = Limit(burst=2000, hourly=6000)
WASTE_A_NETWORK = Limit(burst=1000, hourly=120)
PASSAGES_A_VOLUNTEER = Limit(burst=60, hourly=120)
HASTY_RESPONSES_A_NETWORK = Allowance(first=30)


def wait_to_join(request: HttpRequest, study: Study) -> int:
    """The seconds until this address may add a volunteer. If that is 0, the join is counted."""
    return JOINS_A_NETWORK.take(_network(request, study))


def wait_for_passage(request: HttpRequest, study: Study, volunteer: Volunteer) -> int:
    return max(limit.wait(key) for limit, key in _on_passages(request, study, volunteer))


def count_passage(request: HttpRequest, study: Study, volunteer: Volunteer) -> None:
    for limit, key in _on_passages(request, study, volunteer):
        limit.spend(key)


def is_hasty(seconds: float, utterances: int, words: int) -> bool:
    """Whether a passage came back faster than anyone reads. A long turn counts as several utterances."""
    return seconds < max(utterances, words / WORDS_AN_UTTERANCE) * FASTEST_SECONDS_AN_UTTERANCE


def count_response(request: HttpRequest, study: Study, *, hasty: bool) -> bool:
    """Note a new response, and return whether it counts. One that does not is to be set aside."""
    network = _network(request, study)
    if hasty:
        return is_local(request) or HASTY_RESPONSES_A_NETWORK.take(network)
    WASTE_A_NETWORK.refund(network)
    HASTY_RESPONSES_A_NETWORK.earn(network)
    return True


def _on_passages(request: HttpRequest, study: Study, volunteer: Volunteer) -> list[tuple[Limit, Hashable]]:
    network = _network(request, study)
    return [
        (PASSAGES_A_VOLUNTEER, volunteer.secret),
        (PASSAGES_A_NETWORK, network),
        (WASTE_A_NETWORK, network),
    ]


def _network(request: HttpRequest, study: Study) -> Hashable:
    return client(request), study.pk, study.seed
