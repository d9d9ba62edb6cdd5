"""The papers that get a verdict, with their claims."""

from optrisk.papers.density import claims as density
from optrisk.papers.ipca import claims as ipca

PAPERS = {"Shi, Cao and Chen (2024)": density.CLAIMS, "Büchner and Kelly (2021)": ipca.CLAIMS}
CLAIMS = density.CLAIMS | ipca.CLAIMS
