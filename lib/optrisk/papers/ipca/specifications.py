"""Which sample and characteristics each IPCA model of the paper uses."""

from collections.abc import Sequence
from typing import NamedTuple

BASELINE = ("delta", "ttm", "embed_lev", "theta", "impvol", "gamma", "vega")
DECOMPOSITION = ("delta_decomp", "vega_decomp", "gamma_decomp")  # Eq. 12
CONSTANT = "const"


class Specification(NamedTuple):
    sample: str
    characteristics: Sequence[str]

    @property
    def instruments(self) -> list[str]:
        """Each characteristic, alone and times the put dummy, then the constant."""
        return [*(n + end for n in self.characteristics for end in ("", ":put")), CONSTANT]


SPECIFICATIONS = {
    "baseline": Specification("monthly", BASELINE),
    "decomposition": Specification("monthly", DECOMPOSITION),  # Table B.1
    "long_maturities": Specification("long", BASELINE),  # Table B.2
    "daily": Specification("daily", BASELINE),  # Tables 14 and B.4
    "to_embed_lev": Specification("monthly", BASELINE[:3]),
    "to_theta": Specification("monthly", BASELINE[:4]),
    "to_impvol": Specification("monthly", BASELINE[:5]),
    "to_gamma": Specification("monthly", BASELINE[:6]),
    "to_volga": Specification("monthly", (*BASELINE, "volga")),
}
# Table B.3 adds one characteristic at a time.
NESTED = ["to_embed_lev", "to_theta", "to_impvol", "to_gamma", "baseline", "to_volga"]


def characteristics_of(sample: str) -> list[str]:
    """Every characteristic that some specification uses on `sample`."""
    used = [spec.characteristics for spec in SPECIFICATIONS.values() if spec.sample == sample]
    return list(dict.fromkeys(name for names in used for name in names))


# The public series behind the observed factors.
OBSERVED_SERIES = ["factors", "momentum", "vix", "recession", "intermediary"]
