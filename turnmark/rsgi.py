"""What `serve` has Granian run: the site, behind the gateway that waits for slow clients."""

import gc
import sys

from django.conf import settings
from django.template.loader import get_template
from django.urls import reverse

from annotate.site.gateway import Gateway
from turnmark import wsgi


def warm_up() -> None:
    """Do now what Django leaves to the first request, so that no volunteer waits for it."""
    # Reversing any name imports every view and compiles every route.
    reverse("healthz")
    templates = settings.ASSETS / "templates"
    for path in [*templates.glob("editor*.html"), *templates.glob("volunteer/**/*.html")]:
        get_template(path.relative_to(templates).as_posix(), using="jinja2")
    # All that has been loaded so far stays for good, so the garbage collector need never scan it again.
    gc.freeze()


warm_up()

# A volunteer's request releases Python's global interpreter lock for every database statement. If another
# thread is busy, as with an export, the request would wait the default 5 ms to get the lock back each time.
sys.setswitchinterval(0.0005)

application = Gateway(wsgi.application)
