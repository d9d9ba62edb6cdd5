"""Check that two results folders hold the same exhibits: compare_tables.py A B TOLERANCE."""

import sys
from pathlib import Path

import pandas as pd

from optrisk.workflow.drafts import built_exhibits


def main(first: Path, second: Path, tolerance: float) -> None:
    names = built_exhibits(first / "exhibits.csv")
    if names != built_exhibits(second / "exhibits.csv"):
        sys.exit("The two runs built different exhibits.")
    differences = []
    for name in names:
        tables = [pd.read_csv(folder / f"{name}.csv") for folder in (first, second)]
        try:
            pd.testing.assert_frame_equal(*tables, rtol=tolerance, atol=tolerance, obj=name)
        except AssertionError as error:
            differences.append(" ".join(str(error).split())[:200])
    print(*differences, sep="\n")
    print(f"{len(names) - len(differences)} of {len(names)} exhibits agree to {tolerance:g}.")
    sys.exit(bool(differences))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), float(sys.argv[3]))
