"""A seeded option market whose risk-neutral densities are known."""
