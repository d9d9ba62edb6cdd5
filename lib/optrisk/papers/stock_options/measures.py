"""The characteristics by group, with their printed names."""

from collections.abc import Iterable

GROUPS = {
    "Contract": {
        "put": "Put",
        "moneyness": "Strike / spot",
        "implied_vol": "Implied volatility",
        "leverage": "Embedded leverage",
        "spread": "Spread / price",
        "open_interest": "Open interest",
    },
    "Stock": {
        "size": "Log market value",
        "last_month": "Last month's return",
        "momentum": "Momentum",
        "realised_vol": "Realised volatility",
    },
    "Density": {
        "skew": "Skewness",
        "es": "ES",
        "avar": "AVAR",
        "variance_premium": "Variance premium",
    },
}
OWN = "Your own"
OWN_PREFIX = "own_"  # So that a user's name cannot clash with a column of the panel.


def groups_of(columns: Iterable[str]) -> dict[str, dict[str, str]]:
    """`GROUPS` and the user's own, as far as they are among `columns`."""
    names = list(columns)
    own = {name: name.removeprefix(OWN_PREFIX) for name in names if name.startswith(OWN_PREFIX)}
    found = {
        group: {name: label for name, label in members.items() if name in names}
        for group, members in (GROUPS | {OWN: own}).items()
    }
    return {group: members for group, members in found.items() if members}


def labels_of(columns: Iterable[str]) -> dict[str, str]:
    return {name: label for group in groups_of(columns).values() for name, label in group.items()}
