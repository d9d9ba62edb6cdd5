"""The base of every section of the configuration."""

from pydantic import BaseModel, ConfigDict, ValidationError


class Section(BaseModel):
    """Refuses unknown keys, so that a misspelt setting cannot pass for a default.

    The string under each field is its comment in config.yaml.
    """

    model_config = ConfigDict(
        extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True
    )


def explain(error: ValidationError) -> str:
    """A line for each refused setting, with its full name."""
    return "\n".join(
        f"{'.'.join(map(str, problem['loc']))}: "
        + (
            "no such setting"
            if problem["type"] == "extra_forbidden"
            else f"{problem['msg'].removeprefix('Value error, ')}"
        )
        for problem in error.errors()
    )
