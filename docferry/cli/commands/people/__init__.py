"""The commands that give people access, and take it away."""

from functools import partial
from typing import Annotated

import typer

from docferry.cli.options import DEFAULT_CONFIG, AsCsv, AsJson, ConfigFile
from docferry.cli.options import AsPerson as AsPerson
from docferry.cli.options import OptionalConfigFile as OptionalConfigFile
from docferry.cli.options import Verbose as Verbose
from docferry.cli.options import given_or_default as given_or_default

PANEL = "Who finds what"
app = typer.Typer()
command = partial(app.command, rich_help_panel=PANEL)


@command("access")
def access_command(
    email: Annotated[str | None, typer.Argument(help="The person whose files to list.")] = None,
    exposed: Annotated[
        bool, typer.Option("--exposed", help="List the folders with files open to anyone, a domain or outsiders.")
    ] = False,
    domains: Annotated[
        list[str] | None,
        typer.Option("--domain", metavar="NAME", help="With --exposed: a domain of your own. Give it once for each."),
    ] = None,
    as_csv: AsCsv = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """List all that one person can find and why, or all that is widely open."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import access

    outcome.run(lambda: access.run(config, email, exposed=exposed, domains=domains or [], as_csv=as_csv))


@command("role")
def role_command(email: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Print the Elasticsearch role that shows a person only what they may open."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import role

    outcome.run(lambda: role.run(config, email))


tokens = typer.Typer(help="Make, list and revoke bearer tokens that act as one person.", no_args_is_help=True)
app.add_typer(tokens, name="token", rich_help_panel=PANEL)


@tokens.command("create")
def create_token(
    email: Annotated[str, typer.Option("--as", metavar="EMAIL", help="The person as whom it acts.")],
    name: Annotated[str, typer.Option(metavar="TEXT", help="What it is for.")] = "",
    expires: Annotated[str | None, typer.Option(metavar="TIME", help="Such as 12h or 30d. Default: 90d.")] = None,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Make a token, and print it. It cannot be shown again."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import token

    outcome.run(lambda: token.create(config, email, name, expires))


@tokens.command("list")
def list_tokens(
    email: Annotated[str | None, typer.Option("--as", metavar="EMAIL", help="Only this person's.")] = None,
    as_json: AsJson = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show the tokens that still work."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import token

    outcome.run(lambda: token.show(config, email, as_json=as_json))


@tokens.command("revoke")
def revoke_token(
    given: Annotated[str, typer.Argument(metavar="ID", help="Its id in `token list`, or the token itself.")],
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """End a token at once."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import token

    outcome.run(lambda: token.revoke(config, given))
