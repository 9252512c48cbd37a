"""Templates to text. Whatever a template is given stays text."""

import re
from functools import cache
from importlib.resources import files

from jinja2 import Environment, FunctionLoader, StrictUndefined

from crowdloom.report.text import about, ends, percent, seconds_text, short, signed
from crowdloom.wording import counted

# Control characters, marks that turn the text after them around, and what UTF-8 cannot hold.
UNPRINTABLE = re.compile("[\0-\b\v\f\x0e-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def render(template: str, **values: object) -> str:
    return UNPRINTABLE.sub("\ufffd", _environment().get_template(template).render(values))


def asset(name: str) -> str:
    return (files("crowdloom.report") / "templates" / name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=FunctionLoader(asset),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        about=about,
        counted=counted,
        ends=ends,
        number="{:,.0f}".format,
        percent=percent,
        seconds=seconds_text,
        short=short,
        signed=signed,
    )
    return environment
