"""Every exhibit of the study."""

from collections.abc import Mapping
from typing import Any

from optrisk.papers.density import catalogue as density_paper
from optrisk.papers.entry import Exhibit
from optrisk.papers.ipca import catalogue as ipca_paper
from optrisk.papers.stock_options import catalogue as stock_options


def all_exhibits(config: Mapping[str, Any]) -> dict[str, Exhibit]:
    """The exhibits by target name, in the order of the report."""
    groups = (density_paper, ipca_paper, stock_options)
    return {name: entry for group in groups for name, entry in group.catalogue(config).items()}
