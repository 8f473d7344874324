"""Does for a long-running pool what Lambda's event source mapping does for the others."""

import logging
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from math import ceil
from typing import Any

from botocore.exceptions import BotoCoreError, ClientError

from fanfold.core.queues import pool_queue
from fanfold_functions import worker
from fanfold_functions.instance import Instance

_POLL_SECONDS = 5  # which a stop may have to wait for
_LONGEST_HIDDEN = 12 * 3_600 - 60  # SQS counts 12 hours from the receive, and refuses more

_log = logging.getLogger(__name__)


class Poller:
    """Takes one message at a time, and hands it to the worker Lambda's own handler."""

    def __init__(self, instance: Instance, pool: str, stopping: threading.Event) -> None:
        self._instance = instance
        self._sqs = instance.clients.sqs
        self._url = instance.queues.url(pool_queue(pool))
        self._stopping = stopping
        self._settings = instance.deployment.settings

    def run(self) -> None:
        while not self._stopping.is_set():
            try:
                self.poll()
            except (BotoCoreError, ClientError) as error:
                _log.warning("The pool's queue did not answer: %s", error)
                self._stopping.wait(_POLL_SECONDS)

    def poll(self) -> None:
        answer = self._sqs.receive_message(
            QueueUrl=self._url,
            WaitTimeSeconds=_POLL_SECONDS,
            # As short as a lease, so that a dead host's message is soon back.
            VisibilityTimeout=ceil(min(self._settings.lease, _LONGEST_HIDDEN)),
            MessageSystemAttributeNames=["ApproximateReceiveCount"],
        )
        for message in answer.get("Messages", ()):
            if self._stopping.is_set():
                self._hide(message["ReceiptHandle"], 0)
            else:
                self._handle(message)

    def _handle(self, message: Any) -> None:
        receipt = message["ReceiptHandle"]
        record = {
            "messageId": message["MessageId"],
            "receiptHandle": receipt,
            "body": message["Body"],
            "attributes": message["Attributes"],
            "eventSourceARN": self._url.rpartition("/")[2],  # only its name is read
        }
        with self._hidden(receipt):
            answer = worker.handler.handle({"Records": [record]}, self._instance)
        if not answer["batchItemFailures"]:  # or else the handler has set when it comes again
            self._sqs.delete_message(QueueUrl=self._url, ReceiptHandle=receipt)

    @contextmanager
    def _hidden(self, receipt: str) -> Iterator[None]:
        """A message that shows again, as it must after 12 hours, finds its lease held, and goes."""
        clock, done = self._instance.clock, threading.Event()
        until = clock.now() + _LONGEST_HIDDEN

        def renew() -> None:
            while not done.wait(self._settings.heartbeat) and (left := until - clock.now()) > 0:
                try:
                    self._hide(receipt, min(self._settings.lease, left))
                except (BotoCoreError, ClientError) as error:
                    _log.warning("A message may come again while it is worked on: %s", error)

        renewer = threading.Thread(target=renew, daemon=True)
        renewer.start()
        try:
            yield
        finally:
            done.set()
            renewer.join()

    def _hide(self, receipt: str, seconds: float) -> None:
        self._sqs.change_message_visibility(
            QueueUrl=self._url, ReceiptHandle=receipt, VisibilityTimeout=ceil(seconds)
        )
