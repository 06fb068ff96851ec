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

FILE_HELP = "A file's or folder's path, name or link, or SOURCE:PATH."
Reason = Annotated[str, typer.Option("--reason", "--why", metavar="TEXT", help="Why, for the record.")]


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


@command("hide")
def hide_command(
    target: Annotated[str | None, typer.Argument(metavar="[FILE]", help=FILE_HELP)] = None,
    reason: Reason = "",
    copies: Annotated[bool, typer.Option("--copies", help="Also hide every file with the same bytes.")] = False,
    as_list: Annotated[bool, typer.Option("--list", help="Show what is hidden.")] = False,
    as_json: Annotated[bool, typer.Option("--json", help="With --list, print JSON.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Take a file or folder out of everyone's search, at once and for good."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import hide

    if as_list:
        outcome.run(lambda: hide.show(config, as_json=as_json))
    outcome.run(lambda: hide.hide(config, target, reason, with_copies=copies))


@command("unhide")
def unhide_command(
    target: Annotated[str, typer.Argument(metavar="FILE", help=FILE_HELP)], config: ConfigFile = DEFAULT_CONFIG
) -> None:
    """Let people find a hidden file or folder again."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import hide

    outcome.run(lambda: hide.unhide(config, target))


@command("suspend")
def suspend_command(
    email: Annotated[str | None, typer.Argument(help="The person's address.")] = None,
    reason: Reason = "",
    as_list: Annotated[bool, typer.Option("--list", help="Show who is suspended.")] = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """End a person's sessions and tokens, and keep them out."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import suspend

    outcome.run(lambda: suspend.show(config) if as_list else suspend.suspend(config, email, reason))


@command("unsuspend")
def unsuspend_command(email: str, config: ConfigFile = DEFAULT_CONFIG) -> None:
    """Let a suspended person sign in again."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import suspend

    outcome.run(lambda: suspend.unsuspend(config, email))


@command("audit")
def audit_command(
    person: Annotated[str | None, typer.Option(metavar="EMAIL", help="Only what this person did.")] = None,
    file: Annotated[str | None, typer.Option("--file", metavar="FILE", help="Only who saw this file.")] = None,
    as_csv: AsCsv = False,
    config: ConfigFile = DEFAULT_CONFIG,
) -> None:
    """Show who searched for what, and which files they were shown or opened."""
    from docferry.cli import outcome
    from docferry.cli.commands.people import audit

    outcome.run(lambda: audit.run(config, person, file, as_csv=as_csv))
