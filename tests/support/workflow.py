"""The real rules and scripts, run in this process: Snakemake would start a Python for each job."""

import contextlib
import json
import runpy
import sys
from pathlib import Path
from types import SimpleNamespace
from unittest import mock

import pandas as pd
import yaml
from snakemake.api import SnakemakeApi
from snakemake.iocontainers import Wildcards
from snakemake.settings.types import OutputSettings, Quietness, ResourceSettings

from optrisk.errors import InsufficientData
from optrisk.io.storage import read_parquet, write_parquet
from optrisk.papers.exhibit import LABELS
from optrisk.workflow.drafts import LACKING, read_draft

ROOT = Path(__file__).resolve().parents[2]


class Workflow:
    """A study in `folder`. A file that is there, planted or made, is never made again."""

    def __init__(self, folder, **config):
        self.folder = Path(folder)
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / "config.yaml").write_text(yaml.safe_dump(config))
        # Snakefiles share one module's variables, so a later one would change this one's settings.
        module = sys.modules["snakemake.workflow"]
        variables = dict(vars(module))
        with (
            self._inside(),
            mock.patch.object(module, "globals", lambda: variables, create=True),
            SnakemakeApi(OutputSettings(quiet={Quietness.ALL})) as api,
        ):
            workflow = api.workflow(ResourceSettings(cores=1), snakefile=ROOT / "Snakefile")
            self.rules = list(workflow._workflow.rules)

    def plant(self, file, frame):
        write_parquet(frame, self.folder / file)

    def read(self, file):
        return read_parquet(self.make(file))

    def exhibit(self, name):
        """The CSV that a user gets, for a name such as "table5" or "ipca/figure2"."""
        self._draft(name)
        numbers = pd.read_csv(self.make(f"results/{name}.csv"), dtype=dict.fromkeys(LABELS, str))
        return numbers.fillna(dict.fromkeys(LABELS, ""))

    def about(self, name):
        """The exhibit's `title`, `notes` and `labels`, as the report shows them."""
        return json.loads(self._draft(name)["exhibit.json"])

    def make(self, file):
        if not (self.folder / file).exists():
            job = self.job(file)
            for needed in job.input:
                self.make(needed)
            with self._inside():
                for path in [*job.output, *job.log]:
                    Path(path).parent.mkdir(parents=True, exist_ok=True)
                runpy.run_path(job.script, {"snakemake": job})
        return self.folder / file

    def job(self, file):
        """What Snakemake would give the script that makes `file`."""
        (rule,) = [rule for rule in self.rules if rule.is_producer(file)]
        wildcards = Wildcards(fromdict=rule.get_wildcards(file))
        with self._inside():
            inputs, outputs = rule.expand_input(wildcards)[0], rule.expand_output(wildcards)[0]
            job = SimpleNamespace(threads=1, resources={}, wildcards=wildcards, rule=rule.name)
            job.params = rule.expand_params(wildcards, inputs, outputs, job)[0]
        job.input, job.output = inputs._plainstrings(), outputs._plainstrings()
        job.log = rule.expand_log(wildcards)._plainstrings()
        job.script = str(ROOT / "rules" / rule.script)
        return job

    def _draft(self, name):
        files = read_draft(self.make(f"results/drafts/{name}.zip"))
        if LACKING in files:
            raise InsufficientData(files[LACKING].decode())
        return files

    @contextlib.contextmanager
    def _inside(self):
        """In the study's folder, and with what a job does to its process undone afterwards."""
        with (
            contextlib.chdir(self.folder),
            mock.patch.dict("os.environ"),
            mock.patch.object(sys, "path", list(sys.path)),
            mock.patch("optrisk.workflow.job.collect_rarely"),
            mock.patch("logging.captureWarnings"),
        ):
            yield
