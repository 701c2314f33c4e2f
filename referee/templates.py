"""Loads the template of an HTML page, in which users' text stays text."""

from collections.abc import Callable
from importlib.resources import files

import jinja2

from referee.text import printable


def template(package: str, name: str, **filters: Callable[..., object]) -> jinja2.Template:
    environment = jinja2.Environment(
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.filters |= filters
    return environment.from_string(files(package).joinpath(name).read_text("utf-8"))
