from .machado_silva import MMQRResult as MMQRResult
from .machado_silva import MMQRResults as MMQRResults
from .machado_silva import mmqr as mmqr
