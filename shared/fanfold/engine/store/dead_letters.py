"""Dead letters as rows, since a queue can be neither listed nor filtered."""

from dataclasses import dataclass

from fanfold.core.failures import Failure, clip
from fanfold.core.ids import digest
from fanfold.engine.settings import Settings
from fanfold.engine.store import keys
from fanfold.engine.store.indexes import entry
from fanfold.engine.store.ports import Clock, Index, Key
from fanfold.engine.store.shell import Kind, Labels, Shell

SYSTEM_TENANT = "_system"  # holds what could not be read far enough to find its tenant
_BODY_BYTES = 300 * 1024


@dataclass(frozen=True, slots=True, kw_only=True)
class Letter:
    id: str
    tenant: str
    body: str
    action: str
    subject: str
    run_id: str | None
    failure: Failure
    created_at: float
    expires: int


def _labels(letter: Letter) -> Labels:
    listed = entry(letter.tenant, "letter", letter.created_at, letter.id)
    return Labels(expires=letter.expires, indexes={Index.LIST: listed})


LETTER = Kind("letter", Letter, _labels)


def id_of(body: str) -> str:
    return "dead_" + digest(body)


def key_of(tenant: str, letter_id: str) -> Key:
    return keys.single(tenant, LETTER.name, digest(letter_id))


class DeadLetters:
    def __init__(self, shell: Shell, clock: Clock, settings: Settings) -> None:
        self._shell = shell
        self._clock = clock
        self._settings = settings

    def record(
        self,
        tenant: str,
        body: str,
        failure: Failure,
        *,
        action: str = "",
        subject: str = "",
        run_id: str | None = None,
    ) -> None:
        """One message makes one letter, however often it dies."""
        now, settings = self._clock.now(), self._settings
        letter = Letter(
            id=id_of(body),
            tenant=tenant,
            body=clip(body, _BODY_BYTES),
            action=action,
            subject=subject,
            run_id=run_id,
            failure=failure,
            created_at=now,
            expires=int(now + settings.run_deadline + settings.retention),
        )
        self._shell.create(LETTER, key_of(tenant, letter.id), letter)
