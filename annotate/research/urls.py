from django.urls import include, path

urlpatterns = [
    path("", include("annotate.research.workbench.urls")),
    path("studies/<slug:slug>/", include("annotate.research.files.urls")),
    path("studies/<slug:slug>/", include("annotate.research.dialogues.urls")),
    path("studies/<slug:slug>/", include("annotate.research.dashboards.urls")),
    path("studies/<slug:slug>/", include("annotate.research.runs.urls")),
    path("studies/<slug:slug>/", include("annotate.research.names.urls")),
]
