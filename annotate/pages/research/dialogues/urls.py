from django.urls import path

from annotate.pages.research.dialogues import listing, peaks, reviewing, segmenting

urlpatterns = [
    path("dialogues/", listing.dialogues, name="dialogues"),
    path("dialogues/<int:pk>/", peaks.dialogue_page, name="dialogue"),
    path("dialogues/<int:pk>/state/", peaks.dialogue_state, name="dialogue-state"),
    path("dialogues/<int:pk>/votes.<slug:form>", peaks.dialogue_figure, name="dialogue-figure"),
    path("dialogues/<int:pk>/redact/<int:number>/", peaks.redact_utterance, name="redact"),
    path("dialogues/<int:pk>/segment/", segmenting.segment_dialogue, name="segment-dialogue"),
    path("review/", reviewing.review, name="review"),
]
