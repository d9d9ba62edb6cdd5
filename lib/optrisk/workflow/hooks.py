"""Hooks that Snakemake lacks: before --delete-all-output, and after a run with nothing to do too.

They are not in a rule file, since Snakemake would name that file in every error of its own.
"""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

Check = Callable[[list[str]], None]


def before_deleting(workflow: Any, folders: Iterable[str], check: Check) -> None:
    """Call `check` with every file in `folders` that is named like a rule's output."""
    delete_output = workflow.delete_output

    def checked(only_temp: bool = False, dryrun: bool = False) -> None:
        outputs = [output for rule in workflow.rules for output in rule.output]
        outputs = [output for output in outputs if not only_temp or output.flags.get("temp")]
        present = (
            Path(parent, name).as_posix()
            for folder in folders
            for parent, _, names in os.walk(folder, followlinks=True)
            for name in names
        )
        check([file for file in present if any(output.match(file) for output in outputs)])
        delete_output(only_temp=only_temp, dryrun=dryrun)

    workflow.delete_output = checked


def after_success(workflow: Any, check: Check) -> None:
    """Call `check` with the files that were asked for by name."""
    execute = workflow.execute

    def checked(*arguments: Any, **options: Any) -> Any:
        outcome = execute(*arguments, **options)
        if workflow.is_main_process and not (workflow.dryrun or workflow.touch):
            check(sorted(workflow.dag.targetfiles))
        return outcome

    workflow.execute = checked
