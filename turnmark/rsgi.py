"""What `serve` has Granian run: the site, behind the gateway that waits for slow clients."""

import gc
import sys

from django.core.cache import close_caches
from django.core.signals import request_finished, request_started
from django.db import close_old_connections, reset_queries
from django.urls import reverse

from annotate.pages import jinja
from annotate.site.gateway import Gateway
from turnmark import wsgi

# Do now what Django leaves to the first request, so that no volunteer waits for it. Reversing any name
# imports every view and compiles every route.
reverse("healthz")
jinja.compile_all()
# All that has been loaded so far stays for good, so the garbage collector need never scan it again.
gc.freeze()

# Django runs these for every request, to no effect here. Queries are logged only under DEBUG, the site uses
# none of Django's caches, and each thread checks its connection when a request ends.
request_started.disconnect(reset_queries)
request_started.disconnect(close_old_connections)
request_finished.disconnect(close_caches)

# A volunteer's request releases Python's global interpreter lock for every database statement. If another
# thread is busy, as with an export, the request would wait the default 5 ms to get the lock back each time.
sys.setswitchinterval(0.0005)

application = Gateway(wsgi.application)
