"""Whether a claim holds, fails or cannot be judged on a sample. docs/verdict.md says why so."""

from typing import NamedTuple

from optrisk.errors import InsufficientData
from optrisk.papers.claims import Claim, Finding, Results

HOLDS, FAILS, UNJUDGED = VERDICTS = "holds", "fails", "cannot be judged"
FULL_SHARE = 0.8  # Of the paper's sample. From here on, the rule alone decides.


class Judgement(NamedTuple):
    verdict: str
    reason: str
    ours: str = ""


def judge(claim: Claim, results: Results) -> Judgement:
    """`results` has every exhibit that the claim reads."""
    for need in claim.needs:
        if not need.is_met(results.settings[need.setting]):
            return Judgement(UNJUDGED, f"It needs the setting {need.setting} {need.wording}.")
    try:
        counts = {size: results.count(size) for size in claim.sizes}
        finding = claim.find(results)
    except InsufficientData as error:
        return Judgement(UNJUDGED, str(error))
    for size, count in counts.items():
        if count < size.least:
            reason = f"It needs {size.least:,} {size.unit}, and the sample has {count:,.0f}."
            return Judgement(UNJUDGED, reason, finding.figures)
    scarcest, count = min(counts.items(), key=lambda pair: pair[0].share(pair[1]))
    verdict, reason = _weigh(finding, scarcest.share(count), scarcest.compared(count))
    return Judgement(verdict, reason, finding.figures)


def _weigh(finding: Finding, share: float, sample: str) -> tuple[str, str]:
    unmet = [condition for condition in finding.conditions if not condition.is_met]
    against = [condition for condition in unmet if not condition.excuse]
    if unmet and not against:
        return UNJUDGED, unmet[0].excuse
    if unmet:
        verdict, outcome = FAILS, "The rule is not met"
        is_clear = any(condition.is_clear(share) for condition in against)
    else:
        verdict, outcome = HOLDS, "The rule is met"
        is_clear = all(condition.is_clear(share) for condition in finding.conditions)
    if share >= FULL_SHARE:
        return verdict, f"{outcome}, on {sample}."
    if is_clear:
        return verdict, f"{outcome}, by more than chance explains on {sample}."
    return UNJUDGED, f"{outcome}, but chance cannot be ruled out on {sample}."
