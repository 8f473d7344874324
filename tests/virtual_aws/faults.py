"""What can go wrong, and how often."""

from dataclasses import dataclass, fields

from botocore.exceptions import ReadTimeoutError

from tests.virtual_aws.kernel import Crash, Host, Violation

THROTTLED = "throttled"  # in each error for a request, or a part of one, that was turned away


@dataclass(frozen=True)
class Faults:
    """Each is a probability for one call or one message."""

    lose: float = 0.0
    repeat: float = 0.0
    delay: float = 0.0  # by up to minutes, which also reorders
    refuse: float = 0.0  # a part of a batch or of a query, for a moment
    throttle: float = 0.0  # for as long as the SDK tries
    crash: float = 0.0  # before or after any call
    stall: float = 0.0  # for longer than a lease, which makes a stale worker
    time_out: float = 0.0  # of a write that lands
    lag: float = 0.0  # of an index
    skew: float = 0.0  # of a host's clock, by up to two seconds
    poison: float = 0.0  # a message that fails on every delivery, and becomes a dead letter

    @staticmethod
    def drawn(rng):
        """Some seeds are calm, some stormy, and each leaves some faults out altogether."""
        usual = Faults(0.03, 0.15, 0.1, 0.05, 0.01, 0.004, 0.01, 0.05, 0.3, 0.5, 0.002)
        scale = rng.choice([0.2, 1, 1, 3])
        drawn = (
            getattr(usual, each.name) * scale * (rng.random() < 0.75) for each in fields(usual)
        )
        return Faults(*drawn)


CALM = Faults()


def expect(error):
    """The engine retries its own bugs too, and would often get away with it."""
    is_fault = isinstance(error, Crash | ConnectionError | ReadTimeoutError)
    if not is_fault and THROTTLED not in str(error):
        raise Violation(f"The engine raised {error!r}.") from error


class Network:
    """What stands between a task and any service."""

    def __init__(self, kernel, faults):
        self.kernel = kernel
        self.faults = faults
        self._refused_until = {}

    def strikes(self, probability):
        return probability > 0 and self.kernel.in_task and self.kernel.rng.random() < probability

    def move_to_new_host(self, **traits):
        skew = self.kernel.rng.uniform(-2, 2) if self.strikes(self.faults.skew) else 0.0
        self.kernel.host = Host(skew=skew, **traits)

    def hop(self, seconds):
        """One way of a round trip. Other tasks run meanwhile."""
        kernel, faults, host = self.kernel, self.faults, self.kernel.host
        if host.dead or self.strikes(faults.crash):
            host.dead = True
            raise Crash
        if self.strikes(faults.stall):
            host.stalled = True
            seconds += kernel.rng.uniform(20, 400)
        kernel.sleep(seconds)

    def refuses(self, part):
        """A refusal lasts, so that some outlast an adapter's own retries."""
        now = self.kernel.time
        if self.strikes(self.faults.refuse):
            self._refused_until[part] = now + self.kernel.rng.expovariate(1)
        return self.kernel.in_task and self._refused_until.get(part, now) > now

    def copies(self):
        return 1 + self.strikes(self.faults.repeat)

    def delay(self):
        return self.kernel.rng.expovariate(1 / 60) if self.strikes(self.faults.delay) else 0.0
