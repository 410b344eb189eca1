"""Checks what an experiment is to measure beside its primary metric, and when it is to end."""

from collections.abc import Collection, Mapping
from typing import get_args

from msgspec.structs import replace

from armwise import inference
from armwise.arms import fraction
from armwise.choices import Role
from armwise.errors import InputError, one_of, suggestion
from armwise.live.checks import check_name
from armwise.live.errors import ConflictError
from armwise.live.layout import layout_of
from armwise.live.metrics import METRICS, PRIMARY, Measure, MetricOptions
from armwise.live.settings import Settings
from armwise.metrics import Metric, Metrics, Texts, parse_limit
from armwise.naming import mention

_EXAMPLE = '{"refunded": {"kind": "conversion", "guardrail": "+10%"}}'


def with_measures(
    settings: Settings, metrics: Mapping[str, MetricOptions | str] | None, covariate: Texts, segment: Texts
) -> Settings:
    """The settings with these further metrics, and these keys of the context as covariates and segments."""
    if not isinstance(metrics := {} if metrics is None else metrics, Mapping):
        raise InputError.about("metrics", f"must give each metric's options by its name, as in {_EXAMPLE}.")
    columns = [PRIMARY, *(name for name in metrics if isinstance(name, str) and "/" not in name)]
    try:
        measures = tuple(_measure(settings, name, options, columns) for name, options in metrics.items())
    except InputError as error:
        raise InputError(str(error), "metrics") from None
    if sum(each.role == "primary" for each in measures) > 1:
        raise InputError.about("metrics", "names more than one as primary. Make the others secondary.")
    if len({each.name.casefold() for each in measures}) < len(measures):
        raise InputError.about("metrics", "names one metric twice, in different spellings. Keep one.")
    keys = Metrics.parse(covariate=covariate, segment=segment)
    for field, names in (("covariate", keys.covariates), ("segment", keys.segments)):
        for name in names:
            check_name(name, field)
    settings = replace(settings, metrics=measures, covariates=keys.covariates, segments=keys.segments)
    layout_of(settings)  # This refuses too many of them, and an outcome that is named as a covariate.
    if settings.measures_more:
        given = {"metrics": measures, "covariate": keys.covariates, "segment": keys.segments}
        _require_verdict(settings, next(field for field, names in given.items() if names))
    if any(each.role == "primary" for each in measures) and (settings.policy or settings.values):
        raise InputError.about(
            "metrics", f"makes a ratio primary, which neither {mention('policy')} nor {mention('values')} can follow."
        )
    return settings


def _measure(settings: Settings, name: object, given: object, columns: Collection[str]) -> Measure:
    options = {"kind": given} if given is None or isinstance(given, str) else given
    if not isinstance(name, str) or not isinstance(options, Mapping):
        raise InputError(f"Each metric needs a name and its options, as in {_EXAMPLE}; got {name!r}: {given!r}.")
    for key in options:
        if key not in (keys := list(MetricOptions.__annotations__)):
            raise InputError(f"The metric {name!r} has the unknown option {key!r}. {suggestion(key, keys)}")
    kind, guardrail = options.get("kind"), options.get("guardrail")
    if "/" in name:
        if kind is not None:
            raise InputError(f"The ratio {name!r} takes no kind. Declare its two parts as metrics, each with its own.")
        alias = {} if settings.metric in columns else {settings.metric: PRIMARY}
        name = Metric.parse("/".join(alias.get(part, part) for part in name.split("/")), columns=columns).name
    elif name.casefold() == PRIMARY:
        raise InputError(f"{PRIMARY!r} is the primary metric's name. Give this metric another.")
    else:
        check_name(name, "metric")
        kind = one_of("kind", "conversion" if kind is None else kind, METRICS)
    usual: Role = "secondary" if guardrail is None else "guardrail"
    role: Role = one_of("role", options.get("role") or usual, get_args(Role))
    if role == "primary" and not name.startswith(f"{PRIMARY}/"):
        raise InputError(f"{name!r} cannot be primary. Only a ratio of {PRIMARY!r} can, such as {PRIMARY}/orders.")
    if guardrail is not None and role != "guardrail":
        raise InputError(f"The metric {name!r} has a limit, so its role is guardrail. Leave out one of the two.")
    return Measure(name, kind, role, parse_limit(guardrail or "", name) if role == "guardrail" else None)


def with_end(settings: Settings, effect: float | str | None, size: int | None, alpha: float | None = None) -> Settings:
    """The settings with those of the three that are given. An end that was planned cannot be moved."""
    checked = inference.Settings(
        minimize=settings.minimize,
        effect=settings.effect if effect is None else fraction("effect", effect),
        size=settings.size if size is None else size,
        alpha=settings.alpha if alpha is None else fraction("alpha", alpha),
    )
    planned = replace(settings, effect=checked.effect, size=checked.size, alpha=checked.alpha)
    if planned != settings:
        given = {"size": size, "effect": effect, "alpha": alpha}
        field = next(field for field, value in given.items() if value is not None)
        _require_verdict(settings, field)
        if settings.effect is not None or settings.size is not None:
            raise ConflictError(
                "This experiment has a planned end already. To move it after a look at the results would spend the "
                "error twice. Let it end, or start a new experiment.",
                field,
            )
    return planned


def _require_verdict(settings: Settings, field: str) -> None:
    kinds = {"a contextual policy": settings.contextual, "a ranking": settings.ranks, "the goal track": settings.tracks}
    if which := next((kind for kind, applies in kinds.items() if applies), None):
        raise InputError.about(field, f"is for a test that ends in a decision, and {which} gives none. Leave it out.")
