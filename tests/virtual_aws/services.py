"""An S3 bucket and an EventBridge bus."""

import io
import json

from tests.virtual_aws.faults import THROTTLED
from tests.virtual_aws.kernel import Violation

_MISSING = {"Error": {"Code": "NoSuchKey"}}


class Bucket:
    def __init__(self, kernel):
        self._kernel = kernel
        self.objects = {}

    def put_object(self, request):
        self.objects[request["Key"]] = request["Body"]
        return {}

    def get_object(self, request):
        name = request["Key"]
        if self._kernel.host.tenant not in (None, name.partition("/")[0]):
            raise Violation(f"Work for another tenant read {name}.")
        return {"Body": io.BytesIO(self.objects[name])} if name in self.objects else _MISSING

    def copy_object(self, request):
        found = self.get_object(request["CopySource"])
        if found is _MISSING:
            return found
        return self.put_object({**request, "Body": found["Body"].read()})


class Bus:
    def __init__(self, network):
        self._network = network
        self.listeners = []  # hear each event's name and detail

    def put_events(self, request):
        (entry,) = request["Entries"]
        if self._network.refuses(entry["Detail"]):
            return {"FailedEntryCount": 1, "Entries": [{"ErrorCode": THROTTLED}]}
        for listener in self.listeners * self._network.copies():
            listener(entry["DetailType"], json.loads(entry["Detail"]))
        return {"FailedEntryCount": 0}
