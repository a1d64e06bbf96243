"""The Celery side of a worker. A message holds a job's id and nothing else."""

import logging
import secrets
import ssl
import threading
from collections.abc import Callable
from urllib.parse import parse_qsl, urlencode, urlsplit, urlunsplit

from celery import Celery
from celery.bootsteps import CLOSE
from celery.worker import WorkController
from kombu.exceptions import OperationalError
from redis.exceptions import AuthenticationError

MEMORY = "memory://"

logger = logging.getLogger(__name__)


def _verifying(url: str) -> str:
    """Celery accepts any certificate for rediss://, unless the address itself asks for checks."""
    parts = urlsplit(url)
    if parts.scheme != "rediss":
        return url
    options = {"ssl_cert_reqs": "required", "ssl_check_hostname": "true"} | dict(parse_qsl(parts.query))
    return urlunsplit(parts._replace(query=urlencode(options)))


def _trouble(error: BaseException) -> str:
    """Why Redis took no message. The libraries wrap the first exception in others, which say less."""
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, AuthenticationError):
            return "Redis refused the user name or password. Correct them in REDIS_URL and start again."
        if isinstance(cause, ssl.SSLCertVerificationError):
            return (
                f"Redis's certificate is not trusted ({cause.verify_message}). "
                "If it is from an authority of your own, add ?ssl_ca_certs=FILE to REDIS_URL and start again."
            )
        cause = cause.__cause__ or cause.__context__
    return "Redis cannot be reached. Jobs will go on when it returns."


def celery_app(url: str, queue: str, handle: Callable[[int], None]) -> Celery:
    # Celery's Django fix-ups would load every page's modules, to run the system checks.
    app = Celery("turnmark", backend="disabled", fixups=[], set_as_current=False)
    timeouts = {"socket_timeout": 2, "socket_connect_timeout": 2, "max_retries": 0}
    url = _verifying(url)
    app.conf.update(
        broker_read_url=url,
        broker_write_url=url,
        broker_transport_options={"polling_interval": 0.2} if url == MEMORY else timeouts,
        broker_connection_retry_on_startup=True,
        broker_connection_max_retries=None,
        task_default_queue=queue,
        task_ignore_result=True,
        task_publish_retry=False,
        # The row and its lease make up for a lost message, so each is acknowledged on receipt.
        task_acks_late=False,
        worker_prefetch_multiplier=0 if url == MEMORY else 1,
        worker_enable_remote_control=False,
        worker_hijack_root_logger=False,
    )

    @app.task(name="turnmark.job", shared=False)  # type: ignore[untyped-decorator]
    def job(job_id: int) -> None:
        handle(job_id)

    # An outage is reported once, by `publish`, not with a traceback at every try.
    for name in ("celery", "kombu"):
        logging.getLogger(name).setLevel(logging.CRITICAL)
    return app


class Queue:
    """One queue with its consumers. Each is a Celery worker in a thread, and takes one job at a time."""

    def __init__(self, url: str, name: str, consumers: int, handle: Callable[[int], None]) -> None:
        # Memory queues are global to the process, and this one is nobody else's.
        queue = f"turnmark.{name}.{secrets.token_hex(4)}" if url == MEMORY else f"turnmark.{name}"
        self._app = celery_app(url, queue, handle)
        self._app.set_default()
        self._wanted = consumers
        self._consumers: dict[threading.Thread, WorkController] = {}
        self._trouble = ""

    def publish(self, job_id: int) -> bool:
        try:
            self._app.tasks["turnmark.job"].apply_async([job_id])
        except OperationalError as error:
            if (trouble := _trouble(error)) != self._trouble:
                logger.warning(trouble)
            self._trouble = trouble
        else:
            self._trouble = ""
        return not self._trouble

    def keep_consuming(self) -> None:
        self._consumers = {thread: each for thread, each in self._consumers.items() if thread.is_alive()}
        while len(self._consumers) < self._wanted:
            consumer = self._app.WorkController(
                pool_cls="solo",
                concurrency=1,
                # Redis's event loop is one a process.
                use_eventloop=False,
                without_heartbeat=True,
                without_mingle=True,
                without_gossip=True,
            )
            thread = threading.Thread(target=consumer.start, daemon=True)
            thread.start()
            self._consumers[thread] = consumer

    def close(self) -> None:
        for consumer in self._consumers.values():
            consumer.signal_consumer_close()
            consumer.consumer.blueprint.state = consumer.blueprint.state = CLOSE
