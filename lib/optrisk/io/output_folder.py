"""A command's output folder, whose files are replaced together and only if they are ours."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from optrisk.errors import InputError
from optrisk.io.full_disk import naming, standing_for
from optrisk.io.ownership import Recogniser, keep_records, protect, record
from optrisk.io.scratch import remove_unfinished, scratch


@dataclass(frozen=True)
class OutputFiles:
    """Every file that a command may write."""

    names: Sequence[str]
    recognises: Recogniser

    def prepare(self, folder: Path, inputs: Iterable[Path | None] = ()) -> None:
        """Refuse a folder in which a user's file is at risk, and clear a killed run's leftovers."""
        if folder.exists() and not folder.is_dir():
            raise InputError(f"{folder} is a file, and --out names a folder. Choose another.")
        outputs = (folder / name for name in self.names)
        protect(outputs, self.recognises, filter(None, inputs), "choose another --out")
        remove_unfinished(folder)

    @contextmanager
    def replacing(self, folder: Path) -> Iterator[Path]:
        """Yield a folder for the new files. If the block succeeds, they replace the earlier."""
        with naming(folder), scratch(folder / "output") as new, standing_for(new, folder):
            yield new
            self.prepare(folder)  # Again, since the work may have taken hours.
            written = [name for name in self.names if (new / name).exists()]
            keep_records(folder)
            for name in written:  # All that takes room comes before the first replacement.
                record(new / name, folder / name)
            for name in self.names:
                if name in written:
                    (new / name).replace(folder / name)
                else:
                    (folder / name).unlink(missing_ok=True)
