from django.urls import path

from annotate.research.names import views

urlpatterns = [path("settings/names/", views.names, name="names")]
