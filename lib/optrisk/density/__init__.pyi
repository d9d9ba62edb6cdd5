from .chances import Banded as Banded
from .evaluation import Evaluation as Evaluation
from .evaluation import evaluate as evaluate
from .result import Density as Density
from .single import fit_density as fit_density
from .single import fit_surface as fit_surface
from .surface import Surface as Surface
