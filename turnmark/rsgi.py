"""What `serve` has Granian run: the site behind the gateway that waits for slow clients."""

import sys

from annotate.site.gateway import Gateway
from turnmark import wsgi

# A volunteer's request gives up Python's global lock at every statement that it sends to the database.
# Beside a thread that is busy with an export, it would wait the default 5 ms to get it back each time.
sys.setswitchinterval(0.0005)

application = Gateway(wsgi.application)
