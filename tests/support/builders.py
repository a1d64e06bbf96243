"""Rows for tests that use the database directly."""

from annotate.models import Cut, Dialogue, Membership, Response, Segmentation, User, Volunteer
from annotate.studies.lifecycle import create_study
from annotate.studies.passages import recount
from metrics.boundaries import from_lengths, to_text


def make_study(slug="talks", lengths=(8,), **fields):
    """A study whose dialogues d1, d2, ... have these lengths and two speakers who alternate."""
    study = create_study(slug, **fields)
    for number, length in enumerate(lengths, 1):
        Dialogue.objects.create(
            study=study,
            name=f"d{number}",
            length=length,
            speakers=[("Ann", "Bo")[index % 2] for index in range(length)],
            texts=[f"{slug} dialogue {number} line {index}" for index in range(length)],
        )
    return study


def make_member(study, role, username=None):
    user = User.objects.create_user(username or f"{study.slug}-{role}")
    Membership.objects.create(study=study, user=user, role=role)
    return user


def add_response(dialogue, volunteer, segments, start=0, **fields):
    person, _ = Volunteer.objects.get_or_create(study=dialogue.study, pseudonym=volunteer)
    response = Response.objects.create(
        study=dialogue.study,
        dialogue=dialogue,
        volunteer=person,
        start=start,
        stop=start + sum(segments),
        boundaries=to_text(from_lengths(segments)),
        **fields,
    )
    recount(dialogue.study, [dialogue.pk])
    return response


def add_cut(dialogue, name, segments, **fields):
    segmentation, _ = Segmentation.objects.get_or_create(study=dialogue.study, name=name, defaults=fields)
    return Cut.objects.create(
        segmentation=segmentation, dialogue=dialogue, boundaries=to_text(from_lengths(segments))
    )
