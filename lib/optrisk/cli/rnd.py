def command() -> None:
    """IPCA."""
