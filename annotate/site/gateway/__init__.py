"""The layer between the web server and Django that does all the waiting for clients.

Django answers requests in a few threads. If those threads also read from and wrote to sockets, a few slow
clients could occupy them all. So an event loop receives each request whole, a thread turns it into a whole
reply, and the event loop sends that. The web server's side of this is Granian's RSGI interface.
"""

from annotate.site.gateway.application import THREADS, Gateway

__all__ = ["THREADS", "Gateway"]
