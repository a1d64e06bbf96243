from django.urls import include, path

urlpatterns = [
    path("", include("annotate.pages.research.workbench.urls")),
    path("studies/<slug:slug>/", include("annotate.pages.research.files.urls")),
    path("studies/<slug:slug>/", include("annotate.pages.research.dialogues.urls")),
    path("studies/<slug:slug>/", include("annotate.pages.research.dashboards.urls")),
    path("studies/<slug:slug>/", include("annotate.pages.research.runs.urls")),
]
