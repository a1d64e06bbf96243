from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse
from django.urls import path
from django.utils import timezone
from django.views.decorators.http import require_safe

from annotate.models import Site


@require_safe
def healthz(request: HttpRequest) -> HttpResponse:
    """200 when a response could be stored, which only a committed write can show."""
    try:
        Site.objects.update_or_create(pk=1, defaults={"checked_at": timezone.now()})
    except DatabaseError:
        return HttpResponse("The database cannot be written.\n", status=503, content_type="text/plain")
    return HttpResponse("ok\n", content_type="text/plain")


urlpatterns = [path("healthz", healthz, name="healthz")]
