"""What describes a density method. A fit depends on its own method's entry, and on no other."""

import sys
from dataclasses import asdict, dataclass, field
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from optrisk.errors import InputError


@dataclass(frozen=True)
class Method:
    name: str  # A user's own is "module:function".
    module: str  # Holds `fit`. It is imported by name, so that editing one method refits no other.
    label: str = ""  # As in the paper's tables.
    colour: str = ""
    settings: str = ""  # The model of its options, if it has any, as "module:Class".
    columns: tuple[str, ...] = ()  # Metrics of its own, which follow those of every method.
    has_density: bool = True
    # True: it screens quotes itself, needs no sample filters, and takes `tail_level` for bands.
    takes_raw_quotes: bool = False
    # True: it is given whole days, and takes `separate` and `ahead`.
    fits_surfaces: bool = False
    # Keywords for `fit` that hold whatever the settings say.
    preset: dict[str, Any] = field(default_factory=dict, hash=False)

    @property
    def is_users(self) -> bool:
        return ":" in self.name

    @property
    def family(self) -> str:
        """The method of which this is a variant, and whose settings it shares; else itself."""
        return self.name if self.is_users else self.name.partition("_")[0]

    @property
    def folder(self) -> str:
        """Its name in paths, where Windows allows no colon."""
        return self.name.replace(":", ".")

    def without_looks(self) -> dict[str, Any]:
        """The fields that can change a fit."""
        return asdict(self) | {"label": "", "colour": ""}

    def users_code(self) -> tuple[Path, Path]:
        """A user's module, sought in the current folder first, and the folder it imports from."""
        module = self.name.partition(":")[0]
        if str(Path.cwd()) not in sys.path:
            sys.path.insert(0, str(Path.cwd()))
        try:
            found = find_spec(module)
        except (ImportError, ValueError):
            found = None
        if not (found and found.origin and found.has_location):
            raise InputError(
                f"Method {self.name}: there is no {module.replace('.', '/')}.py in {Path.cwd()}, "
                "and no installed module of that name."
            )
        file = Path(found.origin)
        return file, file.parents[module.count(".") + (file.stem == "__init__")]
