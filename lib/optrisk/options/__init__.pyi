from .returns import count_returns as count_returns
from .returns import hedged_returns as hedged_returns
