"""The JSON API. Each handler's docstring and annotations are its entry in the OpenAPI description."""

import asyncio
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import msgspec
from starlette.responses import Response
from starlette.types import Scope

from armwise.live.errors import StoreUnavailableError
from armwise.live.experiment import Experiment
from armwise.live.requests.messages import Decision, Forgotten, Link, Ranking, Rebuilt, Receipt, Request, TimedOut
from armwise.service import bodies, metrics, openfeature, public, replies
from armwise.service.endpoint import Operations
from armwise.service.problems import RefusalError, problem
from armwise.service.service import EXPORT_TYPES, Service
from armwise.service.tokens import Role

EXPERIMENT = "/v1/experiments/{name}"
HEALTH_SECONDS = 5
SCRIPT = Path(__file__).with_name("armwise.js").read_bytes()

# Routes are tried in this order, so the busiest come first.
operation = operations = Operations()


@operation("POST", f"{EXPERIMENT}/decisions", Role.CLIENT, public=public.check_decision)
async def decide(service: Service, name: str, body: bodies.DecisionRequest) -> Decision:
    """Decide which arm a unit gets.

    The decision is on disk before the reply. A unit that asks again gets the same one.
    """
    return await service.write_one(body.message(name))


@operation("POST", f"{EXPERIMENT}/rewards", Role.CLIENT, public=public.check_reward)
async def reward(service: Service, name: str, body: bodies.RewardRequest) -> Receipt:
    """Report a reward.

    It may come late or out of order, and is safe to repeat. The reply says whether it counted.
    """
    if body.amount is not None:
        await _take_amounts(service, name, [body])
    return await service.write_one(body.message(name))


@operation("POST", f"{EXPERIMENT}/rankings", Role.CLIENT)
async def rank(service: Service, name: str, body: bodies.RankingRequest) -> Ranking:
    """Rank some arms for a unit.

    The ranking is on disk before the reply. Its rewards name its id and one of its arms.
    """
    return await service.write_one(body.message(name))


@operation("POST", f"{EXPERIMENT}/rankings/batch", Role.CLIENT)
async def rank_many(service: Service, name: str, body: bodies.RankingBatch) -> replies.Rankings:
    """Make many rankings in one commit."""
    return replies.Rankings(*await _batch(service, name, [item.message(name) for item in body.rankings]))


@operation("POST", f"{EXPERIMENT}/decisions/batch", Role.CLIENT)
async def decide_many(service: Service, name: str, body: bodies.DecisionBatch) -> replies.Decisions:
    """Decide for many units in one commit."""
    if body.flag_type:
        description = await service.last_description(name)
        openfeature.type_of_flag(description["arms"], description["numeric"], body.flag_type)
        for item in body.decisions:
            item.context = openfeature.features(description, item.context) if isinstance(item.context, dict) else None
    requests = [item.message(name) for item in body.decisions]
    return replies.Decisions(*await _batch(service, name, requests))


@operation("POST", f"{EXPERIMENT}/rewards/batch", Role.CLIENT)
async def reward_many(service: Service, name: str, body: bodies.RewardBatch) -> replies.Receipts:
    """Report many rewards in one commit."""
    if with_amounts := [item for item in body.rewards if item.amount is not None]:
        await _take_amounts(service, name, with_amounts)
    requests = [item.message(name) for item in body.rewards]
    return replies.Receipts(*await _batch(service, name, requests))


async def _take_amounts(service: Service, name: str, items: Sequence[bodies.RewardRequest]) -> None:
    description = await service.last_description(name)
    for item in items:
        if item.value is not None:
            raise RefusalError(400, "A reward takes either value or amount, and not both.", "amount")
        if replies.kind_of(description, item.metric) != "conversion":
            item.value = item.amount


@operation("POST", f"{EXPERIMENT}/timeouts/batch", Role.CLIENT, public=public.check_timeouts)
async def report_timeouts(service: Service, name: str, body: bodies.TimeoutBatch) -> replies.Timeouts:
    """Report requests for decisions whose answers were never shown.

    A unit that such a request enrolled is left out, whichever arm it drew and whichever of the two arrives first. A
    unit that was enrolled before stays in. This is safe to repeat.
    """
    requests = [TimedOut(name, item.unit, item.request) for item in body.timeouts]
    return replies.Timeouts(*await _batch(service, name, requests))


async def _batch(service: Service, name: str, requests: Sequence[Request]) -> tuple[list[Any], int]:
    answers = await service.write(name, requests)
    failed = [position for position, answer in enumerate(answers) if isinstance(answer, Exception)]
    if len(failed) == len(answers):
        await service.describe(name)  # A wrong name fails the request, not each item.
    for position in failed:
        answers[position] = problem(answers[position], requests[position].__struct_fields__)
    return answers, len(failed)


@operation("GET", f"{EXPERIMENT}/decisions", Role.CLIENT)
async def look_up(service: Service, name: str, query: bodies.UnitQuery) -> replies.Lookup:
    """Look up a unit's decision, without enrolling it."""
    return replies.Lookup(await service.ask(name, lambda experiment: experiment.lookup(query.unit)))


@operation("POST", f"{EXPERIMENT}/links", Role.CLIENT)
async def link(service: Service, name: str, body: bodies.LinkRequest, scope: Scope) -> bodies.LinkRequest:
    """Link an anonymous id to a user, so that both are one unit."""
    public.check_link(service, scope)
    await service.write_one(Link(name, body.anonymous, body.user))
    return body


@operation("POST", f"{EXPERIMENT}/links/batch", Role.CLIENT)
async def link_many(service: Service, name: str, body: bodies.LinkBatch, scope: Scope) -> replies.Links:
    """Make many links in one commit."""
    public.check_link(service, scope)
    return replies.Links(*await _batch(service, name, [Link(name, item.anonymous, item.user) for item in body.links]))


@operation("GET", "/v1/experiments", Role.ADMIN)
async def list_experiments(service: Service, query: bodies.ListQuery) -> replies.Experiments:
    """List the experiments."""
    return replies.Experiments(await service.describe_all(query.archived == "true"))


@operation("PUT", EXPERIMENT, Role.ADMIN)
async def create(service: Service, name: str, body: bodies.Definition) -> replies.Created:
    """Create an experiment.

    Repeating this changes nothing. A different definition under the same name is refused with 409.
    """
    return await service.create(name, **msgspec.to_builtins(body))


@operation("GET", EXPERIMENT, Role.ADMIN)
async def status(service: Service, name: str) -> replies.Status:
    """Get the verdict, each arm's figures and the counts."""
    return await service.status(name)


@operation("GET", f"{EXPERIMENT}/definition", Role.ADMIN)
async def describe(service: Service, name: str) -> replies.Description:
    """Get the definition and the state of each arm."""
    return await service.describe(name)


@operation("POST", f"{EXPERIMENT}/arms", Role.ADMIN)
async def add_arm(service: Service, name: str, body: bodies.NewArm) -> replies.Description:
    """Add an arm. The others keep their history."""
    return await service.change(name, lambda experiment: experiment.add_arm(**msgspec.structs.asdict(body)))


@operation("POST", f"{EXPERIMENT}/arms/pause", Role.ADMIN)
async def pause(service: Service, name: str, body: bodies.ArmName) -> replies.Description:
    """Stop serving an arm until it is resumed."""
    return await service.change(name, lambda experiment: experiment.pause(body.arm))


@operation("POST", f"{EXPERIMENT}/arms/resume", Role.ADMIN)
async def resume(service: Service, name: str, body: bodies.ArmName) -> replies.Description:
    """Serve a paused arm again, or a dropped one that has no share of the holdback."""
    return await service.change(name, lambda experiment: experiment.resume(body.arm))


@operation("POST", f"{EXPERIMENT}/arms/retire", Role.ADMIN)
async def retire(service: Service, name: str, body: bodies.ArmName) -> replies.Description:
    """Stop serving an arm for good. Its history is kept."""
    return await service.change(name, lambda experiment: experiment.retire(body.arm))


@operation("PUT", f"{EXPERIMENT}/rollout", Role.ADMIN)
async def roll_out(service: Service, name: str, body: bodies.ArmName) -> replies.Description:
    """Serve one arm to everyone."""
    return await service.change(name, lambda experiment: experiment.roll_out(body.arm))


@operation("DELETE", f"{EXPERIMENT}/rollout", Role.ADMIN)
async def undo_roll_out(service: Service, name: str) -> replies.Description:
    """End a roll-out, and go on with the experiment."""
    return await service.change(name, lambda experiment: experiment.roll_out(None))


@operation("PUT", f"{EXPERIMENT}/shares", Role.ADMIN)
async def set_shares(service: Service, name: str, body: bodies.Shares) -> replies.Description:
    """Change a fixed split."""
    return await service.change(name, lambda experiment: experiment.set_shares(body.shares))


@operation("PUT", f"{EXPERIMENT}/window", Role.ADMIN)
async def set_window(service: Service, name: str, body: bodies.Window) -> replies.Description:
    """Lengthen the window.

    Late rewards that fall within the new window then count.
    """
    return await service.change(name, lambda experiment: experiment.set_window(body.window))


@operation("PATCH", EXPERIMENT, Role.ADMIN)
async def adjust(service: Service, name: str, body: bodies.Adjustment) -> replies.Description:
    """Change the least duration, the floor, the holdback, how long arms stick, or the planned end."""
    return await service.change(name, lambda experiment: experiment.adjust(**msgspec.structs.asdict(body)))


@operation("PUT", f"{EXPERIMENT}/traffic", Role.ADMIN)
async def set_traffic(service: Service, name: str, body: bodies.Traffic) -> replies.Description:
    """Enrol a larger or a smaller part of the units.

    Raising it only adds units.
    """
    return await service.change(name, lambda experiment: experiment.set_traffic(body.traffic))


@operation("PUT", f"{EXPERIMENT}/forced", Role.ADMIN)
async def force(service: Service, name: str, body: bodies.Forcing) -> bodies.Forcing:
    """Show an arm to a tester, without enrolling them."""
    await service.change(name, lambda experiment: experiment.force(body.unit, body.arm))
    return body


@operation("PUT", f"{EXPERIMENT}/archive", Role.ADMIN)
async def archive(service: Service, name: str) -> replies.Description:
    """End an experiment and hide it.

    It goes on serving its rolled-out arm, or else the control.
    """
    return await service.change(name, Experiment.archive)


@operation("DELETE", f"{EXPERIMENT}/archive", Role.ADMIN)
async def unarchive(service: Service, name: str) -> replies.Description:
    """Take an experiment out of the archive, and go on with it."""
    return await service.change(name, Experiment.unarchive)


@operation("DELETE", EXPERIMENT, Role.ADMIN)
async def delete(service: Service, name: str) -> replies.Deleted:
    """Delete an archived experiment for good."""
    await service.delete(name)
    return replies.Deleted(name)


@operation("POST", f"{EXPERIMENT}/forget", Role.ADMIN)
async def forget(service: Service, name: str, body: bodies.People) -> Forgotten:
    """Erase people's ids, event ids, links and contexts from one experiment.

    The anonymous counts stay.
    """
    return await service.ask(name, lambda experiment: experiment.forget(*body.units))


@operation("POST", "/v1/forget", Role.ADMIN)
async def forget_everywhere(service: Service, body: bodies.People) -> Forgotten:
    """Erase people from every experiment, archived ones included."""
    return await asyncio.to_thread(service.store.forget, *body.units)


@operation("POST", f"{EXPERIMENT}/rebuild", Role.ADMIN)
async def rebuild(service: Service, name: str, body: bodies.Rebuilding) -> Rebuilt:
    """Rebuild the sums from the log, and report any difference."""
    return await service.rebuild(name, body.check)


@operation("GET", f"{EXPERIMENT}/export", Role.ADMIN, media_types=tuple(EXPORT_TYPES.values()))
async def export(service: Service, name: str, query: bodies.FormatQuery) -> Response:
    """Download the log, for `armwise analyze` and `armwise evaluate`."""
    return await service.export(name, query.format)


@operation("GET", f"{EXPERIMENT}/report", Role.ADMIN, media_types=("text/html",))
async def report(service: Service, name: str) -> Response:
    """Download the status as one self-contained page."""
    return await service.report(name)


@operation("GET", "/metrics", Role.METRICS, media_types=("text/plain",))
async def prometheus(service: Service) -> Response:
    """Get this server's metrics, for Prometheus.

    They count from its start: `armwise_decisions_total` (return visits included), `armwise_rankings_total`,
    `armwise_rewards_total`, `armwise_requests_total`, the histogram `armwise_request_seconds`, and `process_*`.
    """
    return Response(service.metrics.text(), media_type=metrics.CONTENT_TYPE)


@operation("GET", "/armwise.js", None, media_types=("text/javascript",))
async def script(service: Service) -> Response:
    """Get the script with which a web page asks for its arm and reports a click."""
    headers = {"cache-control": "max-age=3600, stale-while-revalidate=604800", "access-control-allow-origin": "*"}
    return Response(SCRIPT, media_type="text/javascript", headers=headers)


@operation("GET", "/health", None)
async def health(service: Service) -> replies.Health:
    """Check that the server can reach its store."""
    try:
        await asyncio.wait_for(asyncio.to_thread(service.store.ping), HEALTH_SECONDS)
    except (StoreUnavailableError, TimeoutError):
        # Anyone may ask, so the store's own message, which names it, stays out.
        raise RefusalError(503, "The store cannot be reached. Check its disk or its database server.") from None
    return replies.Health("ok")
