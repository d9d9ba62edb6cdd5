import re
import subprocess
from pathlib import Path

import pytest
import yaml

from optrisk.cli.config import default_config
from optrisk.errors import InputError
from optrisk.workflow.schema import checked_settings

ROOT = Path(__file__).resolve().parents[2]


def test_the_printed_configuration_means_the_defaults():
    assert yaml.safe_load(default_config()) == checked_settings({})


def test_the_committed_configuration_is_the_printed_one():
    """A user may have edited the working copy, so git's staged one is read where there is one."""
    if (ROOT / ".git").exists():
        text = subprocess.check_output(["git", "show", ":config.yaml"], cwd=ROOT, encoding="utf-8")
    else:
        text = (ROOT / "config.yaml").read_text(encoding="utf-8")
    assert text == default_config(), "optrisk config > config.yaml; git add config.yaml"


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"sorce": "files"}, "sorce: no such setting"),
        ({"density": {"tail_level": 10}}, "density.tail_level: "),
        ({"density": {"methods": ["cgp", "sv"]}}, "no method 'sv'"),
        ({"density": {"method": "bkm"}}, "gives no density"),
        ({"years": [2012, 2010]}, "years: the first year is after the last"),
    ],
)
def test_wrong_settings_are_refused_by_name(given, message):
    with pytest.raises(InputError, match=message):
        checked_settings(given)


def test_every_rule_hashes_the_script_that_it_runs():
    for rules in (ROOT / "rules").glob("*.smk"):
        text = "".join(path.read_text() for path in rules.parent.rglob(rules.name))
        for script in re.findall(r'"\.\./scripts/(.+\.py)"', text):
            # Downloads are outside the hash on purpose.
            assert f'"{script}"' in text or script.endswith("download.py"), script
