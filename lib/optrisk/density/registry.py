"""The density estimators. A new one is a module with a `fit` function, and an entry here."""

from dataclasses import dataclass

from optrisk.errors import InputError

DEFAULT_METHOD = "joint"


@dataclass(frozen=True)
class Method:
    module: str  # Imported by name, so that editing one estimator refits no other.
    label: str  # As in the paper's tables.
    has_density: bool = True
    settings: str = ""  # The model of its options, if it has any, as "module:Class".
    # True: it screens quotes itself, needs no sample filters, and takes `tail_level` for bands.
    takes_raw_quotes: bool = False


METHODS = {
    "spline": Method("optrisk.density.spline", "Constant"),
    "gev": Method("optrisk.density.gev", "GEV"),
    "svi": Method("optrisk.density.svi", "SVI"),
    "cgp": Method("optrisk.density.cgp.estimator", "CGP", settings="optrisk.settings.cgp:Cgp"),
    "joint": Method("optrisk.density.joint.estimator", "Joint", takes_raw_quotes=True),
    "bkm": Method("optrisk.density.bkm", "BKM", has_density=False),
}


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return METHODS[name]
