from .bootstrap import BootstrapTest as BootstrapTest
from .fit import IpcaFit as IpcaFit
from .fit import fit_ipca as fit_ipca
from .forecast import IpcaForecast as IpcaForecast
from .forecast import forecast_ipca as forecast_ipca
from .panel import ReducedPanel as ReducedPanel
from .panel import reduce_panel as reduce_panel
from .preparation import prepare_panel as prepare_panel
