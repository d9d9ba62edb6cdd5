"""`optrisk config`: every setting, with its default and meaning."""

import textwrap
from collections.abc import Iterator
from typing import TYPE_CHECKING

from typer import echo

if TYPE_CHECKING:
    from optrisk.io.section import Section

HEADER = """\
# Every setting, at its default. Edit this file, or override some keys with --configfile.
# Relative paths start at the folder in which the study runs.
"""


def command() -> None:
    """Print a config.yaml that holds every setting, with its default and meaning."""
    echo(default_config(), nl=False)


def default_config() -> str:
    from optrisk.workflow.schema import Study

    return "\n".join([HEADER, *_lines(Study(), ""), ""])


def _lines(section: "Section", indent: str) -> Iterator[str]:
    import yaml

    values = section.model_dump(mode="json")
    for name, field in type(section).model_fields.items():
        value = getattr(section, name)
        is_section = hasattr(value, "model_dump")
        if is_section and not indent:
            yield ""
        comment = f"{indent}# "
        yield from textwrap.wrap(
            field.description or "", 100, initial_indent=comment, subsequent_indent=comment
        )
        if is_section:
            yield f"{indent}{name}:"
            yield from _lines(value, indent + "  ")
        else:
            text = yaml.safe_dump([values[name]], default_flow_style=True, width=1000)
            yield f"{indent}{name}: {text.strip()[1:-1]}"
