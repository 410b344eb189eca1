"""`armwise experiment`: run a durable experiment from the shell."""

import typer

from armwise.cli.commands.experiment import changing, defining, ending, serving

group = typer.Typer(no_args_is_help=True, help="Run a durable experiment: decide, reward, and see who is winning.")
for part in (defining, serving, changing, ending):
    group.registered_commands += part.commands.registered_commands
