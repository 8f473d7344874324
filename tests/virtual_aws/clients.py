"""Stands where botocore does: takes time, meets faults, tries again, and tells the meter."""

from functools import cache, partial
from types import SimpleNamespace

from botocore.exceptions import ClientError, ReadTimeoutError

from fanfold.adapters.aws.clients import Clients
from tests.virtual_aws import figures
from tests.virtual_aws.faults import THROTTLED
from tests.virtual_aws.kernel import Crash
from tests.virtual_aws.table import Throttled

_READS = {"get_item", "batch_get_item", "query", "get_object"}
_READS |= {"get_queue_attributes", "get_metric_statistics"}
_REFUSAL = {"Error": {"Code": "ThrottlingException", "Message": THROTTLED}}
_ERRORS = {code: type(code, (ClientError,), {}) for code in ("NoSuchKey", "QueueDoesNotExist")}


class VirtualClients(Clients):
    """Outside a task, a call takes no time and meets no fault, and a read is free."""

    def __init__(self, region, attempts):
        self._region, self._kernel, self._network = region, region.kernel, region.network
        self._attempts = attempts
        self.client = cache(lambda service: _Client(partial(self._call, service)))

    def _call(self, service, method, **request):
        host = self._kernel.host
        host.owed += figures.CALL_CPU + _kilobytes(request) * figures.KB_CPU
        self._kernel.compute()
        answer = self._try(service, method, request)
        host.owed += _kilobytes(answer) * figures.KB_CPU
        if "Error" in answer:
            raise _ERRORS.get(answer["Error"]["Code"], ClientError)(answer, _operation(method))
        return answer

    def _try(self, service, method, request):
        kernel, network, writes = self._kernel, self._network, method not in _READS
        latency = figures.WRITE if writes else figures.READ
        latency = latency if service == "dynamodb" else figures.OTHER_CALL
        throttled, cut_off = network.strikes(network.faults.throttle), False  # on every try
        for attempt in range(self._attempts):
            if attempt:  # botocore's standard mode
                kernel.sleep(min(kernel.random() * 2 ** (attempt - 1), figures.LONGEST_SDK_BACKOFF))
            if cut_off:
                continue
            one_way = kernel.rng.uniform(*latency) / 2
            network.hop(one_way)
            answer = _REFUSAL if throttled else self._answer(service, method, request)
            network.hop(one_way)
            if writes and network.strikes(network.faults.time_out):
                answer, cut_off = None, kernel.chance(0.1)
            elif answer is not _REFUSAL:
                break
        if answer is None:
            raise ReadTimeoutError(endpoint_url=service)
        return answer

    def _answer(self, service, method, request):
        try:
            answer = self._region.answer(method, request)
        except Throttled:
            return _REFUSAL
        if self._kernel.in_task or method not in _READS:
            self._region.saw(service, _operation(method), request, answer)
        return answer


class _Client:
    exceptions = SimpleNamespace(**_ERRORS)

    def __init__(self, call):
        self._call = call

    def generate_presigned_url(self, *_, **__):
        """With no link, the API serves a blob itself."""

    def __getattr__(self, method):
        return vars(self).setdefault(method, partial(self._call, method))


@cache
def _operation(method):
    return method.title().replace("_", "")


def _kilobytes(shape):
    if item := shape.get("Item"):
        return len(item["body"]["S"]) / 1_024
    return sum(len(item["body"]["S"]) for item in shape.get("Items", ()) if "body" in item) / 1_024


class Threads:
    """A thread pool in virtual time."""

    def __init__(self, kernel, size):
        self._kernel = kernel
        self._size = size

    def __enter__(self):
        return self

    def __exit__(self, *_):
        pass

    def map(self, function, arguments):
        kernel, waiting, results = self._kernel, list(enumerate(arguments)), {}
        if not kernel.in_task:
            return [function(argument) for _, argument in waiting]
        total, wake = len(waiting), kernel.waker()

        def work():
            try:
                while waiting:
                    place, argument = waiting.pop(0)
                    results[place] = function(argument)
            finally:
                if len(results) == total or kernel.host.dead:
                    kernel.later(0, wake)

        for _ in range(min(self._size, total)):
            kernel.spawn(work, kernel.host)
        kernel.suspend()
        if kernel.host.dead:
            raise Crash
        return [results[place] for place in range(total)]
