from django.urls import path

from annotate.pages.research.files import data, export, segmentations

urlpatterns = [
    path("data/", data.data, name="data"),
    path("data/uploads/<slug:token>/", data.upload, name="upload"),
    path("data/labels/<int:pk>/", data.labels, name="labels"),
    path("data/segmentations/<int:pk>/rename/", segmentations.rename, name="rename-segmentation"),
    path("data/segmentations/<int:pk>/delete/", segmentations.delete, name="delete-segmentation"),
    path("export/", export.export, name="export"),
    path("export/download/", export.download, name="download"),
]
