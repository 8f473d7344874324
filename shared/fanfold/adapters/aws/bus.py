"""Events on an EventBridge bus."""

from fanfold.adapters.aws.clients import Clients, tries
from fanfold.engine.store.ports import Clock

SOURCE = "fanfold"


class EventBridgeBus:
    def __init__(self, clients: Clients, bus: str, clock: Clock) -> None:
        self._clients = clients
        self._bus = bus
        self._clock = clock

    def publish(self, event: str, detail: str) -> None:
        for _ in tries(self._clock):
            answer = self._clients.events.put_events(
                Entries=[
                    {
                        "EventBusName": self._bus,
                        "Source": SOURCE,
                        "DetailType": event,
                        "Detail": detail,
                    }
                ]
            )
            if not answer.get("FailedEntryCount"):
                return
        refusal = answer["Entries"][0]
        cause = f"{refusal.get('ErrorCode')}: {refusal.get('ErrorMessage')}"
        raise RuntimeError(f"EventBridge refused {event}: {cause}")
