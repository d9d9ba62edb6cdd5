"""The density methods. A new one is a module with a `fit` function, and an entry here."""

import itertools
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from typing import Any

from optrisk.density.method import Method
from optrisk.errors import InputError

DEFAULT_METHOD = "joint"
_IN = "optrisk.density.methods"
# The colours are Okabe and Ito's, which colour-blind readers can tell apart.
METHODS = {
    method.name: method
    for method in [
        Method("spline", f"{_IN}.spline", "Constant", "#E69F00"),
        Method("gev", f"{_IN}.gev", "GEV", "#CC79A7"),
        Method("svi", f"{_IN}.svi", "SVI", "#009E73"),
        Method(
            "cgp",
            f"{_IN}.cgp.estimator",
            "CGP",
            "#D55E00",
            settings=f"{_IN}.cgp.settings:Cgp",
            columns=(
                "call_length_scale",
                "put_length_scale",
                "call_noise_ratio",
                "put_noise_ratio",
            ),
        ),
        Method(
            "joint",
            f"{_IN}.joint.estimator",
            "Joint",
            "#0072B2",
            takes_raw_quotes=True,
            fits_surfaces=True,
        ),
        Method("bkm", f"{_IN}.bkm", "BKM", "#56B4E9", has_density=False),
    ]
}
_PUBLISHED: dict[str, Any] = {"as_published": True}
# The paper's own recipes, which can stand beside ours.
VARIANTS = {
    name: replace(METHODS[name.partition("_")[0]], name=name, label=label, preset=_PUBLISHED | own)
    for name, label, own in [
        ("spline_literal", "Constant, literal", {}),
        ("gev_literal", "GEV, literal", {}),
        ("bkm_literal", "BKM, literal", {}),
        ("cgp_published", "CGP, as published", {"kernel": "squared_exponential"}),
        ("cgp_matern", "CGP, Matérn", {"kernel": "matern52"}),
    ]
}
_SPARE_COLOURS = ["#000000", "#882255", "#999933", "#332288", "#888888", "#8C510A"]


def method_named(name: str, as_published: bool = False) -> Method:
    """One of `METHODS` or `VARIANTS`, or a user's own "module:function"."""
    if re.fullmatch(r"\w+(\.\w+)*(?<!\.py):\w+", str(name)):
        return Method(name, f"{_IN}.users", label=name)
    if name in VARIANTS:
        return VARIANTS[name]
    if name not in METHODS:
        raise InputError(
            f"There is no method {name!r}. Choose from {', '.join(METHODS)}, or name your own as "
            "module:function, such as mine:fit for the function fit in mine.py. The paper's own "
            f"recipes are {', '.join(VARIANTS)}."
        )
    if as_published and any(variant.family == name for variant in VARIANTS.values()):
        return replace(METHODS[name], preset=_PUBLISHED)
    return METHODS[name]


def variants_beside(names: Collection[str], as_published: bool) -> list[str]:
    """The variants of the methods named that give a density, and that are not among them."""
    return [
        name
        for name, variant in VARIANTS.items()
        if variant.family in names and variant.has_density and name not in names
        if name == "cgp_matern" or not as_published
    ]


def label_of(name: str) -> str:
    return method_named(name).label or name


def colours_of(names: Iterable[str]) -> dict[str, str]:
    """Each method's colour. Those without one take the spare colours in turn."""
    spare = itertools.cycle(_SPARE_COLOURS)
    return {name: method_named(name).colour or next(spare) for name in dict.fromkeys(names)}
