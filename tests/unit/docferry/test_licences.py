"""The list of licences in the manual follows the dependencies."""

import re
import tomllib

from pipelines.extract.steps.convert import BUILT_IN
from tests.conftest import CHECKOUT

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]


def listed_under(heading):
    """The packages in the last column of the table under this heading."""
    section = (CHECKOUT / "docs/licences.md").read_text().partition(f"\n## {heading}\n")[2].partition("\n## ")[0]
    return {name for cell in re.findall(r"(?m)\|([^|\n]*)\|$", section) for name in re.findall("`(.+?)`", cell)}


def names_in(requirements):
    return {re.match(r"[\w.-]+", requirement)[0] for requirement in requirements}


def test_exactly_the_required_packages_are_listed():
    assert listed_under("Required packages") == names_in(PROJECT["dependencies"])


def test_exactly_the_packages_of_the_extras_are_listed():
    extras = PROJECT["optional-dependencies"].values()

    assert listed_under("Extras") == set().union(*map(names_in, extras)) - {"docferry"}


def test_every_converter_is_listed():
    assert listed_under("Servers and programs") >= {converter.package for converter in BUILT_IN}


def test_the_gpl_decoder_is_only_an_extra():
    assert "pillow-heif" in names_in(PROJECT["optional-dependencies"]["heif"]) - names_in(PROJECT["dependencies"])
