"""Volunteers' addresses."""

from django.urls import path, re_path, register_converter
from django.urls.converters import IntConverter

from annotate.pages.volunteer import arrival, confirmations, learning, preview, shelf, work


class RowId(IntConverter):
    regex = "[1-9][0-9]{0,17}"


register_converter(RowId, "row")

urlpatterns = [
    path("v/<row:study_id>/work/", work.work),
    path("v/<row:study_id>/passage/<row:passage_id>/", work.passage),
    path("v/<row:study_id>/thanks/<row:passage_id>/", shelf.thanks),
    path("v/<row:study_id>/passage/<row:passage_id>/skip/", work.skip),
    path("v/<row:study_id>/tutorial/", learning.tutorial),
    path("v/<row:study_id>/practice/", learning.practice),
    path("v/<row:study_id>/consent/", arrival.consent),
    path("v/<row:study_id>/shelf/", shelf.shelf),
    path("v/<row:study_id>/resume/<str:credential>/", shelf.resume),
    path("v/<row:study_id>/leave/", shelf.leave),
    path("v/<row:study_id>/withdraw/", shelf.withdraw),
    path("v/saved/", confirmations.show),
    path("v/goodbye/", confirmations.show),
    path("v/try/<str:token>/", preview.preview),
    re_path(r"^v/try/(?P<token>[^/]+)/(?P<step>tutorial|practice|work|thanks)/\Z", preview.preview),
    path("v/<slug:key>/", arrival.arrive, name="volunteer-link"),
]
