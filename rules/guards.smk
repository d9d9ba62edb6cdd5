# What a run checks before its first job and after its last.

from optrisk.errors import OptriskError
from optrisk.workflow.folder import claim, lock, protect_study
from optrisk.workflow.hooks import after_success, before_deleting


include: "functions/guards.smk"


onstart:
    with refusing():
        lock()
        if not workflow.touch:
            protect_outputs(files_at_risk(workflow.dag.needrun_jobs()))
        claim(RESULTS, SOURCE, [DATA, f"{config['data']}/downloads"])


before_deleting(workflow, [RESULTS, config["data"]], protect_outputs)
after_success(workflow, refuse_empty)
