"""Time every stage beside its peer: `python -m benchmarks [NAME...]`."""

import importlib
import pkgutil
import sys
from pathlib import Path

from benchmarks.timing import Measurement

NAMES = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if not module.ispkg and not module.name.startswith(("_", "timing"))
]


def line(measured: Measurement) -> str:
    ratio = measured.peer_seconds / measured.seconds
    numbers = [f"{value:.3g}" for value in (measured.seconds, measured.peer_seconds)]
    cells = [measured.stage, measured.interface, measured.size, numbers[0], measured.peer]
    cells += [numbers[1], f"{ratio:,.{0 if ratio >= 10 else 2}f}", f"{measured.peak_gb:.2f}"]
    return "| " + " | ".join("" if cell == "nan" else cell for cell in cells) + " |"


def main(names: list[str]) -> None:
    if unknown := set(names) - set(NAMES):
        sys.exit(f"No benchmark {', '.join(sorted(unknown))}. Choose from {', '.join(NAMES)}.")
    print("| Stage | Interface | Input | Seconds | Peer | Peer's seconds | Times as fast | GB |")
    print("|---" * 8 + "|", flush=True)
    for name in names or NAMES:
        for measured in importlib.import_module(f"benchmarks.{name}").run():
            print(line(measured), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
