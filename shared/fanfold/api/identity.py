"""Who is calling, for which tenant, and with which rights. The gateway has checked the identity."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

from fanfold.api.problems import Forbidden, Unauthenticated
from fanfold.core.failures import clip
from fanfold.core.ids import DEFAULT_TENANT, TENANT_PATTERN, check_tenant
from fanfold.engine.store.dead_letters import SYSTEM_TENANT
from fanfold.models.summaries import Right

_ALL = frozenset(Right)
_IMPLIED = {Right.OPERATE: {Right.READ}, Right.ADMIN: _ALL}
# Only our own prefix: Cognito gives every user `aws.cognito.signin.user.admin`.
_SCOPE = re.compile(rf"(?:fanfold[/:.])?({'|'.join(Right)})")


class Claims(NamedTuple):
    """The claims of a JWT that hold the caller's tenant and rights."""

    tenant: str = "tenant"
    rights: str = "scope"


@dataclass(frozen=True, slots=True)
class Caller:
    tenant: str
    rights: frozenset[Right]
    actor: str | None

    def require(self, any_of: tuple[Right, ...]) -> None:
        if self.rights.isdisjoint(any_of):
            has = ", ".join(right for right in Right if right in self.rights) or "none"
            raise Forbidden(f"This needs the right {' or '.join(any_of)}; the caller has {has}.")

    def expect(self, tenant: str | None) -> None:
        """A path or a token overrules the tenant's header, which its sender may not know."""
        if tenant not in (None, self.tenant):
            raise Forbidden(
                f"These credentials are held to the tenant {self.tenant!r}, "
                f"so they cannot act for {tenant!r:.140}."
            )


def identify(
    authorizer: Mapping[str, Any], claims: Claims | None, in_path: str | None, in_header: str | None
) -> Caller:
    """`in_path` is the tenant of `/tenants/{tenant}/`, which IAM lets only its callers reach."""
    own: str | None = None
    if jwt := authorizer.get("jwt"):
        given, claims = jwt.get("claims") or {}, claims or Claims()
        rights, actor = _rights(given.get(claims.rights)), given.get("sub")
        own = given.get(claims.tenant)
        if Right.ADMIN not in rights:
            if not isinstance(own, str) or not re.fullmatch(TENANT_PATTERN, own):
                raise Forbidden(f"The token's claim {claims.tenant!r} must name one tenant.")
            if in_path not in (None, own):
                raise Forbidden(f"The token is for the tenant {own!r} alone.")
            in_header = None
    elif claims:
        raise Unauthenticated("This API needs a bearer token.")
    else:
        rights, actor = _ALL, (authorizer.get("iam") or {}).get("userArn")
    if in_path is not None:
        tenant, rights = in_path, rights - {Right.ADMIN}
    else:
        # An empty header is refused: it is more likely an unset variable than the default.
        tenant = str(own or DEFAULT_TENANT) if in_header is None else in_header
    if tenant == SYSTEM_TENANT and Right.ADMIN not in rights:
        raise Forbidden(f"Only an administrator may name the tenant {SYSTEM_TENANT}, by header.")
    return Caller(check_tenant(tenant), rights, clip(str(actor), 256) if actor else None)


def _rights(claim: object) -> frozenset[Right]:
    """The gateway passes a claim as "a b" or, if it was an array, as "[a b]"."""
    scopes = claim if isinstance(claim, list) else re.split(r'[\s,"\[\]]+', str(claim))
    named = {Right(found[1]) for scope in scopes if (found := _SCOPE.fullmatch(str(scope)))}
    return frozenset(named.union(*(_IMPLIED.get(right, ()) for right in named)))
