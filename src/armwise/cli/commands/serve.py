"""`armwise serve`: live experiments over HTTP, with a dashboard."""

import os
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from armwise.cli.commands.experiment.shared import STORE, PolicyFile
from armwise.cli.options import option, run_policy_file


def serve(
    store: Annotated[
        str | None, option("FILE|URL", f"A SQLite file, or a postgresql:// URL. [default: ARMWISE_STORE, or {STORE}]")
    ] = None,
    host: Annotated[str, option("ADDRESS", "0.0.0.0 lets other machines connect.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")] = 8000,
    token_file: Annotated[
        Path | None, option("FILE", "Where generated tokens are kept. [default: STORE.tokens]")
    ] = None,
    allow_origin: Annotated[
        list[str] | None, option("ORIGIN", "Let this site's pages call the API. May be repeated.")
    ] = None,
    policy_file: PolicyFile = None,
    demo: Annotated[bool, typer.Option("--demo", help="Watch bandits learn from made-up visitors.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="Print the address and the token file as JSON.")] = False,
) -> None:
    """Serve live experiments over HTTP and OpenFeature, with a dashboard.

    Every request needs a token. ARMWISE_TOKEN sets the admin token, ARMWISE_CLIENT_TOKEN the one for your servers, and
    ARMWISE_PAGE_TOKEN the public one for web pages. If ARMWISE_TOKEN is not set, tokens are generated on first start
    and kept in a private file.
    """
    from armwise.service import server

    # Made-up visitors go into a real store only when it is named on the command line.
    store = store or (None if demo else os.environ.get("ARMWISE_STORE") or STORE)
    set_up = partial(run_policy_file, policy_file) if policy_file else None
    server.serve(
        store, host, port, token_file=token_file, origins=allow_origin or (), demo=demo, as_json=as_json, set_up=set_up
    )
