"""The pages that rename and delete a segmentation."""

from django.contrib import messages
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect

from annotate.models import Study
from annotate.pages.research.common import refusals_shown, study_page, study_view
from annotate.people.access import Right
from annotate.runs import segmentations


@study_view(Right.MANAGE, "GET", "POST")
def rename(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    segmentation = get_object_or_404(study.segmentations, pk=pk)
    name = request.POST.get("name", segmentation.name)
    if request.method == "POST":
        with refusals_shown(request):
            segmentations.rename_segmentation(study, segmentation, name)
            messages.success(request, f"The segmentation is now named “{segmentation.name}”.")
            return redirect("data", study.slug)
    return study_page(
        request,
        study,
        "research/files/rename.html",
        tab="data",
        status=400 if request.method == "POST" else 200,
        segmentation=segmentation,
        name=name,
        longest=segmentations.LONGEST_NAME,
    )


@study_view(Right.MANAGE, "GET", "POST")
def delete(request: HttpRequest, study: Study, pk: int) -> HttpResponse:
    segmentation = study.segmentations.filter(pk=pk).first()
    # It may be gone already, after a second click or when the user goes back to this page.
    if segmentation is None:
        messages.success(request, "That segmentation is no longer in the study.")
        return redirect("data", study.slug)
    if request.method == "POST":
        with refusals_shown(request):
            segmentations.delete_segmentation(study, segmentation)
            messages.success(request, f"Deleted the segmentation “{segmentation.name}”.")
            return redirect("data", study.slug)
    return study_page(
        request,
        study,
        "research/files/delete.html",
        tab="data",
        status=400 if request.method == "POST" else 200,
        segmentation=segmentation,
        loss=segmentations.what_goes(study, segmentation),
    )
