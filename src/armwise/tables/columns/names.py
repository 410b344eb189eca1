"""The usual names of columns, and how a header is matched to them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

from armwise.errors import InputError, suggestion


def split(text: str) -> tuple[str, ...]:
    """A list of names that is written as one text, with commas."""
    return tuple(name.strip() for name in text.split(","))


ARM = split(
    "arm, variant, treatment, variation, group, version, headline, package, test group, experiment group, ab group,"
    "treatment group, treatment arm, study arm, trial arm, control group, test variant, experiment variant, bucket,"
    "randomization group, randomisation group, treated"
)
# These name the arm only where no column has a name above.
ARM_OTHERWISE = split(
    "rx, trt, condition, assignment, action, option, alternative, creative, ad, item, subject line, offer, campaign,"
    "segment, cohort, price, page, landing page, design, drug, dose, ad set, allocation, variante, gruppe, groupe,"
    "grupo, treat, is control, is holdout, title"
)
# A name with one of these words, such as `checkout_variant`, says more than `group` or `version` does.
ARM_WORDS = split("arm, variant, variation, treatment")
OUTCOME = split("reward, outcome")
SUCCESSES = split(
    "successes, conversions, clicks, purchases, orders, signups, sign ups, wins, events, responders, responses,"
    "opens, installs, leads, transactions, converters, buyers, deaths, subscriptions, registrations,"
    "key events, link clicks, konversionen, conversiones, klicks, clics, kaufe, bestellungen, achats, compras"
)
FLAGS = split(
    "success, conversion, click, purchase, signup, converted, clicked, purchased, bought, signed up, subscribed,"
    "retained, opened, responded, won, cured, died, survived, churned"
)
MONEY = split("revenue, spend, sales, amount, profit, order value, income, cost, payment, umsatz")
RATINGS = split("rating, score, stars")
REWARD = (*OUTCOME, *SUCCESSES, *FLAGS, *MONEY, *RATINGS)
REWARD_OTHERWISE = split("result, response, value, y, total, sum")
TRIALS = split(
    "trials, visitors, users, impressions, participants, patients, subjects, sample size, samples, exposures, pulls,"
    "units, recipients, sent, sends, customers, players, observations, n, count, impr, impressionen, besucher,"
    "nutzer, visiteurs, utilisateurs, visitantes, usuarios, active users"
)
TRIALS_OTHERWISE = split("sessions, visits, views, pageviews, page views, total, size, frequency, freq")
ANY_TRIALS = (*TRIALS, *TRIALS_OTHERWISE)
FAILURES = split("failures, losses, non conversions, not converted, misses")
RATE = split("conversion rate, rate, ctr, cvr, cr, click rate, click through rate, success rate, conv rate, open rate")
MEAN = split("mean, average, avg")
VARIANCE = split("variance, var")
DEVIATION = split("sd, std, stdev, stddev, std dev, standard deviation")
ERROR = split("se, sem, stderr, std err, std error, standard error")
SQUARES = split("sum of squares, sum squares, squares, sumsq, sum sq")
PERIOD = split(
    "period, date, day, timestamp, datetime, date time, wave, batch, week, month, hour, round, datum, fecha,"
    "nth day, day index"
)
# These give the period only where no column has a name above or holds dates, and only as whole numbers.
COUNTERS = split(
    "iteration, iter, t, time step, epoch, phase, cycle, test day, experiment day, days since start, test week,"
    "experiment week, jour, semaine, woche, dia, semana"
)
COUNTERS_IF_RISING = split("time, step, trial, stage, tag")
PROBABILITY = split("probability, propensity, propensity score, action prob, prob, pscore")
UNIT = split(
    "user, visitor, unit, customer, patient, player, participant, subject, member, client, account, cookie, uid,"
    "anonymous, distinct, user pseudo, full visitor, device id, person, subscriber, recipient, email address, usubjid"
)
TEST = split("test, experiment, study, metric, goal, kpi")
RUNNING = split("cumulative, cum, running")
TIME = split("date, time, timestamp, datetime, day, ts, at, dt, ds, on")
PEOPLE = split(
    "visitors, users, participants, patients, subjects, sample size, recipients, customers, players, n, besucher,"
    "nutzer, visiteurs, utilisateurs, visitantes, usuarios, active users, units, people, persons, members"
)
# What a unit is, and not what it got or did.
TRAITS = split("sex, gender, male, female, age, country, region, city, device, platform, browser, os, site, language")
ADS = split("ad, ad set, creative, campaign, item")
# Labels of the event with which a unit meets its arm. A view stands in for it where there is none.
EXPOSURES = split(
    "exposure, exposed, assignment, assigned, enrolled, enrollment, experiment viewed, experiment started,"
    "experiment exposure, feature flag called, bucketed"
)
VIEWS = split("view, page view, impression, visit, sent, session start")
EACH_COLUMN = "outcome in each column"  # The name given to outcomes that had a column for each arm.
KNOWN = (*ARM, *ARM_OTHERWISE, *REWARD, *TRIALS, *PERIOD, *RATE, *MEAN, *PROBABILITY)

# Words that qualify a name without changing what it holds: "# of Website Clicks", "Variant name", "is_converted".
_FILLERS = frozenset(split("of, number, num, nb, n, count, total, sum, unique, website, name, id, is, has, did"))
_QUALIFIERS = frozenset(split("cumulative, cum, running, daily, utc, usd, eur, gbp, label, key"))


@lru_cache(maxsize=4096)
def words(name: str) -> tuple[str, ...]:
    """The words of a name, in lower case and without accents. `totalUsers` has two."""
    plain = "".join(letter for letter in unicodedata.normalize("NFKD", name) if not unicodedata.combining(letter))
    return tuple(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", plain).casefold()))


def key(name: str) -> str:
    return "".join(words(name))


@lru_cache(maxsize=4096)
def _core(name: str) -> str:
    """The name without its unit in brackets and its filler words."""
    bare = re.sub(r"[(\[].*?[)\]]|(?i:^no\W+of\b)", " ", name)
    every = [word for word in words(bare) if word not in _QUALIFIERS]
    core = "".join(word for word in every if word not in _FILLERS)
    if core and (every[-1] == "count" or every[0] in ("n", "num", "number", "count")) and not core.endswith("ed"):
        return f"{core}es" if core.endswith("ss") else f"{core.removesuffix('s')}s"  # user_count is users.
    return (core or "".join(every)).removesuffix("id")


@lru_cache(maxsize=256)
def _keys(usual: tuple[str, ...]) -> frozenset[str]:
    return frozenset(map(key, usual))


def is_named(name: str, usual: Sequence[str]) -> bool:
    return bool(named([name], usual))


def named(columns: Iterable[str], usual: Sequence[str]) -> list[str]:
    """The columns that have one of the usual names."""
    keys = _keys(tuple(usual))
    return [column for column in columns if key(column) in keys or _core(column) in keys]


def ranked(columns: Iterable[str], usual: Sequence[str]) -> list[str]:
    """As `named`, in the order of the usual names."""
    found = named(columns, usual)
    return [column for name in usual for column in named(found, (name,))] if len(found) > 1 else found


def mentions(name: str, usual: Sequence[str]) -> bool:
    """Whether one word of the name is a usual name, as in `mean_revenue`."""
    return is_named(name, usual) or not _keys(tuple(usual)).isdisjoint(words(name))


def look_up(given: str, columns: Sequence[str], table: str) -> str:
    """The column that the user named, in any letter case or spelling of spaces and accents."""
    given = str(given)
    if given in columns:
        return given
    found = [column for column in columns if key(column) == key(given)]
    found = found or [column for column in columns if _core(column) == key(given)]
    if len(found) > 1:
        raise InputError(f"In {table}, {given!r} could be {listed(found, 'or')}. Give the exact name.")
    if not found:
        raise InputError(f"No column {given!r} in {table}. {suggestion(given, columns)}")
    return found[0]


def listed(names: Iterable[object], conjunction: str = "and", most: int = 12) -> str:
    """`'a', 'b' and 'c'`, cut short where there are many."""
    shown = [quoted(name) for name in names]
    if len(shown) > most:
        shown[most:] = [f"{len(shown) - most:,} more"]
    return f" {conjunction} ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))


def quoted(value: object) -> str:
    text = str(value)
    return repr(text if len(text) <= 60 else f"{text[:57]}...")


def counted(number: float, noun: str) -> str:
    return f"{number:,.0f} {noun}{'' if number == 1 else 's'}"


def natural(label: str) -> list[tuple[float, str]]:
    """A sort key that puts `Ad 2` before `Ad 10`, and 9.99 before 14.99."""
    parts = re.split(r"((?:^-)?\d+(?:\.\d+)?)", label.casefold())
    return [(float(part), "") if index % 2 else (0, part) for index, part in enumerate(parts)]
