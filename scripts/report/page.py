from optrisk.density.columns import RESULT_KEYS
from optrisk.io.atomic import write_text
from optrisk.io.storage import read_csv, read_parquet
from optrisk.report.gallery import chosen_chains, gallery
from optrisk.report.page import report_page
from optrisk.report.sample_tables import filter_table, fit_table, ipca_table, unusable_table
from optrisk.workflow.drafts import read_draft, read_inventory
from optrisk.workflow.job import job
from optrisk.workflow.provenance import provenance

with job(snakemake) as settings:
    given = snakemake.input
    fits = read_parquet(given.fits, columns=[*RESULT_KEYS, "quotes"])
    density, sample = settings["config"]["density"], {}
    methods = density["methods"]
    chains = chosen_chains(fits, settings["config"]["index"], density["horizon_days"])
    days = [("date", "in", chains["date"].tolist())]
    pictures = gallery(chains, read_parquet(given.fits, filters=days)) if len(chains) else []
    if given.unusable:
        title = "OptionMetrics quotes that could not be used"
        sample[title] = unusable_table(read_csv(given.unusable))
    sample["Quotes in the density study"] = filter_table(read_csv(given.counts))
    sample["Chains fitted"] = fit_table(fits, read_csv(given.skipped), methods)
    if given.ipca_counts:
        sample["The monthly IPCA sample"] = ipca_table(read_csv(given.ipca_counts))
    page = report_page(
        verdicts=read_csv([given.verdicts]),
        pictures=pictures,
        drafts=dict(zip(settings["names"], map(read_draft, given.drafts), strict=True)),
        inventory=read_inventory(given.inventory),
        places=settings["places"],
        sample=sample,
        settings=settings["config"],
        provenance=provenance(
            settings["config"], settings["commit"], given.reader_notes, given.downloads
        ),
    )
    write_text(page, snakemake.output.report)
