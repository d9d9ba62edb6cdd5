"""Why nothing was fitted, for the command and the study alike."""

from collections import Counter
from collections.abc import Mapping

REASONS_SHOWN = 5


def commonest(counts: Mapping[str, int]) -> str:
    """A line for each of the commonest reasons. None is cut short: its end names the way out."""
    ranked = (+Counter(counts)).most_common()
    shown, rest = ranked[:REASONS_SHOWN], ranked[REASONS_SHOWN:]
    if rest:
        shown.append((f"{len(rest):,} other reason(s)", sum(count for _, count in rest)))
    return "".join(f"\n  {count:>9,}  {reason}" for reason, count in shown)
