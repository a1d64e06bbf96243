"""Every route. `smallest_routes` sends all but the API's requests straight to their own part."""

from django.urls import include, path

urlpatterns = [
    path("", include("annotate.site.health")),
    path("", include("annotate.pages.volunteer.urls")),
    path("api/v1/", include("annotate.api.urls")),
    path("", include("annotate.pages.research.urls")),
]

handler400 = "annotate.site.problems.bad_request"
handler500 = "annotate.site.problems.server_error"
