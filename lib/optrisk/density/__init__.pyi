from .chances import Banded as Banded
from .evaluation import Evaluation as Evaluation
from .evaluation import evaluate as evaluate
from .result import Density as Density
from .single import fit_density as fit_density
