from .result import Density as Density
from .single import fit_density as fit_density
