"""Signing in and out, and carrying on with a form that was sent after its session had ended."""

from urllib.parse import quote

from starlette.responses import Response

from armwise.service.dashboard import session
from armwise.service.dashboard.visit import Page, PageRequest
from armwise.service.problems import RefusalError
from armwise.service.tokens import Role


async def sign_in(visit: PageRequest) -> Response:
    tokens, query = visit.service.tokens, visit.request.query_params
    if visit.request.method == "POST":
        if error := _wrong_token(visit):
            return visit.show("sign-in.html", error)
    elif visit.key is None and not session.is_ticket(tokens, query.get("ticket", "")):
        expired = RefusalError(403, "That link has expired. Sign in with the admin token.")
        return visit.show("sign-in.html", expired if "ticket" in query else None)
    response = visit.go(query.get("next", ""))  # This follows the root, so it cannot lead to another host.
    if visit.key is None:
        session.begin(tokens, visit.request, response, session.new_key(tokens))
    return response


async def sign_out(visit: PageRequest) -> Response:
    response = visit.go("sign-in")
    session.end(visit.service.tokens, response)
    return response


def ask_to_sign_in(visit: PageRequest) -> Response:
    query = visit.request.url.query
    wanted = quote(visit.place) + (f"?{query}" if query else "")
    return visit.go(f"sign-in?next={quote(wanted, safe='')}" if wanted else "sign-in")


async def carry_on(visit: PageRequest, page: Page) -> Response:
    """Shows a form from an earlier session again, after a sign-in if need be. It is not acted on until sent anew."""
    tokens = visit.service.tokens
    is_signed_out = visit.key is None
    if is_signed_out and "token" not in visit.form:
        expired = RefusalError(403, "Your sign-in has expired. Sign in again to carry on with what you typed.")
        return visit.show("sign-in.html", expired)
    if is_signed_out and (error := _wrong_token(visit)):
        return visit.show("sign-in.html", error)
    visit.key = visit.key or session.new_key(tokens)
    visit.notice = "You are signed in again, and nothing was changed yet. Check the form, and send it once more."
    response = await page(visit)
    if is_signed_out:
        session.begin(tokens, visit.request, response, visit.key)
    return response


def _wrong_token(visit: PageRequest) -> RefusalError | None:
    role = visit.service.tokens.role(visit.form.get("token", "").strip().encode())
    if role is Role.ADMIN:
        return None
    which = f"the {role.name.lower()} token" if role else "not a token of this server"
    return RefusalError(403, f"That is {which}. The dashboard needs the admin token.", "token")
