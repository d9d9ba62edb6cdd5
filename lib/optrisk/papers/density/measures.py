"""The implied measures that the paper tests, with their printed names."""

TAIL_MEASURES = {"var": "VaR", "es": "ES", "lpm": "LPM"}
MOMENT_PREDICTORS = {"skew": "Skew", "dvol": "ΔVol", "avar": "AVAR"}
