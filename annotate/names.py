"""The one view of a study's transcripts with names masked: for volunteers, LLM providers and the archive."""

from collections.abc import Hashable, Iterator, Sequence
from functools import lru_cache

from django.db.models import Count, Max, Sum

from annotate.models import Study
from segmentation.names.lexicon import Lexicon, Transcript, learn
from segmentation.names.masking import mask

BATCH = 50


def masked(study: Study, speakers: Sequence[str], texts: Sequence[str]) -> tuple[list[str], list[str]]:
    """A dialogue's speakers and texts as people outside the study may see them.

    Give all of the dialogue's speakers, since aliases go by order of appearance. `texts` may be any part.
    """
    if study.real_speakers:
        return list(speakers), list(texts)
    return mask(lexicon_of(study), speakers, texts)


def lexicon_of(study: Study) -> Lexicon:
    """The study's names. The transcripts are read again only when they or the owner's lists change."""
    state = _text_state(study, study.edition)
    return _lexicon(study, state, tuple(study.extra_names), tuple(study.exempt_names))


def transcripts(study: Study) -> Iterator[Transcript]:
    return study.dialogues.order_by("pk").values_list("speakers", "texts").iterator(BATCH)


@lru_cache(maxsize=64)
def _text_state(study: Study, edition: str) -> Hashable:
    """Changes when a dialogue is added, removed or redacted. The edition changes far more often."""
    return study.created_at, *study.dialogues.aggregate(Count("pk"), Max("pk"), Sum("revision")).values()


@lru_cache(maxsize=64)
def _lexicon(study: Study, state: Hashable, extra: tuple[str, ...], exempt: tuple[str, ...]) -> Lexicon:
    return learn(transcripts(study), extra, exempt)
