"""Which headers are credentials. Every reader of a tenant sees what is stored, so none of them is.

No standard lists them, so a header is judged by the words of its name and the shape of its value.
"""

import re
from collections.abc import Mapping

# A word may end in one of these, as `csrftoken` does. `tokenizer` and `secretary` do not.
_ENDINGS = (
    "token|secret|password|passwd|passphrase|passcode|credentials?|signature|hmac|jwt|bearer|"
    "cookies?|session|sessionid|sessid|csrf|xsrf|auth|authorization|authorisation|assertion"
)
_WORDS = (
    "key|secrets|signatures|pass|pwd|pin|otp|totp|mfa|2fa|sid|sig|sign|sas|creds|jws|jwe|dpop|"
    "oauth2|authn|authz|authenticate|authenticated|authentication|antiforgery|bypass|"
    "(api|access|account|admin|app|auth|client|license|master|private|secret|session)key(id)?"
)
# What an authenticating proxy says of the caller.
_IDENTITIES = (
    "oidc|saml|principal|identity|userinfo|claims?|cert|certificate|ssl|"
    "authentik|pomerium|vouch|consumer-(id|username|custom-id|groups)|"
    "(forwarded|remote|proxy)-(user|username|preferred-username|email|name|groups?|roles?|extra)"
)
_NAME = re.compile(rf"({_ENDINGS})[0-9]*\b|\b({_WORDS}|{_IDENTITIES})[0-9]*\b")
# Keys and tokens that name a thing, and open nothing.
_HARMLESS = re.compile(
    r"\b(idempotency|idempotence|dedup|dedupe|deduplication|correlation|partition|shard|sort|"
    r"routing|cache|object|s3|file|message|record|row|primary|business|order|batch|job|group|"
    r"issue|project|page|continuation)-key\b|\b(idempotency|page|continuation)-token\b"
)
_VALUE = re.compile(
    r"^(?i:bearer|basic) (?![A-Za-z][a-z]*$)\S+$"  # but not the words "Basic plan"
    r"|\beyJ[\w-]{8,}+\.[\w-]*+\."  # a JWT
    r"|PRIVATE KEY-----"
)


def without_credentials(headers: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in headers.items() if not _is_credential(name, value)}


def _is_credential(name: str, value: str) -> bool:
    words = _HARMLESS.sub("", name.lower().replace("_", "-").replace(".", "-"))
    return bool(_NAME.search(words) or _VALUE.search(value))
