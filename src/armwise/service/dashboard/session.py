"""Staying signed in. Cookies and links are signed with the admin token, so changing it signs everyone out."""

import hashlib
import secrets

from itsdangerous import BadData, TimestampSigner
from starlette.requests import Request
from starlette.responses import Response

from armwise.service.tokens import Tokens

SESSION_SECONDS = 12 * 3600
TICKET_SECONDS = 600


def ticket(tokens: Tokens) -> str:
    """What a link needs to sign its reader in, for a short while."""
    return _signer(tokens, "ticket").sign("in").decode()


def is_ticket(tokens: Tokens, text: str) -> bool:
    return _signer(tokens, "ticket").validate(text, TICKET_SECONDS)


def new_key(tokens: Tokens) -> str:
    """A form key, signed so that a form can be known for one of ours after its session has ended."""
    return _stamped(tokens, secrets.token_hex(16))


def was_issued(tokens: Tokens, key: str) -> bool:
    return secrets.compare_digest(key.encode(), _stamped(tokens, key[:32]).encode())


def _stamped(tokens: Tokens, text: str) -> str:
    return text + _signer(tokens, "form").get_signature(text).hex()


def begin(tokens: Tokens, request: Request, response: Response, key: str) -> None:
    encrypted = "https" in (request.url.scheme, request.headers.get("x-forwarded-proto"))
    signed = _signer(tokens, "session").sign(key).decode()
    response.set_cookie(_cookie(tokens), signed, SESSION_SECONDS, secure=encrypted, httponly=True, samesite="lax")


def end(tokens: Tokens, response: Response) -> None:
    response.delete_cookie(_cookie(tokens))


def form_key(tokens: Tokens, request: Request) -> str | None:
    """The secret that this session's forms carry and another site cannot know, or `None` when signed out."""
    try:
        return _signer(tokens, "session").unsign(request.cookies.get(_cookie(tokens), ""), SESSION_SECONDS).decode()
    except BadData:
        return None


def _signer(tokens: Tokens, purpose: str) -> TimestampSigner:
    return TimestampSigner(tokens.admin, f"armwise {purpose}", key_derivation="hmac", digest_method=hashlib.sha256)


def _cookie(tokens: Tokens) -> str:
    # Browsers share cookies between ports, so two servers on one host need different names.
    return f"armwise-{_signer(tokens, 'name').derive_key().hex()[:4]}"
