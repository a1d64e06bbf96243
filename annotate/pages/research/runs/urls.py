from django.urls import path

from annotate.pages.research.runs import views

urlpatterns = [
    path("models/", views.models, name="models"),
    path("models/new/<slug:method>/", views.new_run, name="new-run"),
    path("models/<int:pk>/", views.run_page, name="run"),
    path("models/<int:pk>/progress/", views.progress, name="run-progress"),
    path("models/<int:pk>/cancel/", views.cancel, name="cancel-run"),
    path("models/<int:pk>/repeat/", views.repeat, name="repeat-run"),
    path("models/<int:pk>/retry/", views.repeat, {"failed_only": True}, name="retry-run"),
    path("models/<int:pk>/delete/", views.delete, name="delete-run"),
]
