"""The threads in which Django answers requests."""

import asyncio
import threading
from queue import SimpleQueue
from wsgiref.types import WSGIApplication, WSGIEnvironment

from annotate.site.gateway.translation import Reply, call_application

Inbox = SimpleQueue[tuple[WSGIEnvironment, "asyncio.Future[Reply]"]]


class Threads:
    """A pool that gives each request to the thread that was used last, if that one is free.

    `ThreadPoolExecutor` has its threads take turns. Each has its own SQLite connection, and SQLite empties a
    connection's page cache whenever another has written, so every request would read its pages again.
    """

    def __init__(self, application: WSGIApplication, name: str, count: int) -> None:
        self._application = application
        self._idle = asyncio.LifoQueue[Inbox]()
        for _ in range(count):
            inbox = Inbox()
            self._idle.put_nowait(inbox)
            threading.Thread(target=self._serve, args=[inbox], name=name, daemon=True).start()

    async def call(self, environ: WSGIEnvironment) -> Reply:
        inbox = await self._idle.get()
        reply: asyncio.Future[Reply] = asyncio.get_running_loop().create_future()
        inbox.put((environ, reply))
        try:
            return await reply
        finally:
            self._idle.put_nowait(inbox)

    def _serve(self, inbox: Inbox) -> None:
        while True:
            self._answer(*inbox.get())

    def _answer(self, environ: WSGIEnvironment, reply: "asyncio.Future[Reply]") -> None:
        loop = reply.get_loop()
        try:
            loop.call_soon_threadsafe(reply.set_result, call_application(self._application, environ))
        except BaseException as error:
            loop.call_soon_threadsafe(reply.set_exception, error)
