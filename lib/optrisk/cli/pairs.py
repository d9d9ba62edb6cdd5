"""Flags of the form NAME=VALUE."""

from typing import Annotated

from typer import Option

from optrisk.errors import InputError

Select = Annotated[
    list[str] | None,
    Option(
        metavar="KEY=VALUE",
        help="Only this underlying, date or expiry; dates may be FIRST..LAST. May be repeated.",
    ),
]


def selection(pairs: list[str] | None) -> dict[str, list[str]]:
    wanted: dict[str, list[str]] = {}
    for key, value in _split(pairs, "--select takes KEY=VALUE, such as underlying=AAPL"):
        wanted.setdefault(key.strip().lower(), []).append(value)
    return wanted


def column_map(pairs: list[str] | None) -> dict[str, str]:
    return dict(_split(pairs, "--column takes OURS=THEIRS, such as strike=Basispreis"))


def _split(pairs: list[str] | None, form: str) -> list[tuple[str, str]]:
    for pair in pairs or []:
        if "=" not in pair:
            raise InputError(f"{form}, not {pair!r}.")
    return [pair.partition("=")[::2] for pair in pairs or []]
