from django.urls import path

from annotate.pages.research.names import views

urlpatterns = [path("settings/names/", views.names, name="names")]
