"""Every route. `smallest_routes` sends all but the API's requests straight to their own part."""

from django.urls import include, path

urlpatterns = [
    path("", include("annotate.health")),
    path("", include("annotate.volunteer.urls")),
    path("api/v1/", include("annotate.api.urls")),
    path("", include("annotate.research.urls")),
]

handler400 = "annotate.problems.bad_request"
handler500 = "annotate.problems.server_error"
