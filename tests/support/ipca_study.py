"""The IPCA paper's files, built in one process as its rules build them."""

from functools import cache, cached_property

import pandas as pd

from optrisk.settings.ipca import Ipca
from optrisk.storage import read_parquet, write_parquet
from optrisk.studies.ipca_paper.carr_wu import attribute
from optrisk.studies.ipca_paper.catalogue import CATALOGUE
from optrisk.studies.ipca_paper.characteristics import instruments
from optrisk.studies.ipca_paper.contracts import index_closes
from optrisk.studies.ipca_paper.market_factors import market_factors
from optrisk.studies.ipca_paper.models import Models, fit_specification
from optrisk.studies.ipca_paper.option_factors import option_factors
from optrisk.studies.ipca_paper.samples import build_sample
from optrisk.studies.ipca_paper.specifications import NESTED, SPECIFICATIONS, characteristics_of
from support.index_options import returns_of


class Study:
    def __init__(self, folder, quotes, years, series, **settings):
        self.series, self.settings = series, {**Ipca(**settings).model_dump(), "seed": 0}
        self.closes = index_closes(series["index_close"], series["index_close"])
        self.files = {}
        for year in years:
            within = quotes[quotes["date"].between(f"{year}", f"{year + 1}-01-31")]
            for name, frame in returns_of(within, year, self.closes)._asdict().items():
                self.files.setdefault(name, []).append(folder / f"{name}{year}.parquet")
                write_parquet(frame, self.files[name][-1])
        self.sample, self.fitted = cache(self._sample), cache(self._fitted)

    def _sample(self, panel):
        files = self.files["daily" if panel == "daily" else "monthly"]
        sample, _ = build_sample(files, 24 if panel == "long" else 12, (0.01, 0.5), 0.01, True)
        return sample, instruments(sample, characteristics_of(panel))

    def _fitted(self, name):
        _, characteristics = self.sample(SPECIFICATIONS[name].sample)
        return fit_specification(name, characteristics, self.settings["max_factors"])

    @cached_property
    def models(self):
        return Models("baseline", self.sample("monthly")[1])

    @cached_property
    def observed(self):
        returns, periods = (read_parquet(self.files[name]) for name in ("monthly", "periods"))
        options = option_factors(self.sample("monthly")[0], returns, "market_value")
        return options.join(market_factors(periods, self.closes, self.series)).reset_index()

    def exhibit(self, name):
        exhibit = CATALOGUE[name]
        sample, characteristics = self.sample(SPECIFICATIONS[exhibit.specification].sample)
        frames = self.fitted(exhibit.specification)._asdict()
        frames |= {"sample": sample, "characteristics": characteristics}
        frames |= {"observed": self.observed, "vix": self.series["vix"]}
        if "returns" in exhibit.reads:
            frames["returns"] = read_parquet(self.files["monthly"])
        if "attribution" in exhibit.reads:
            frames["attribution"] = attribute(sample, self.files["daily"], [], "INDEX")
        if "performance" in exhibit.reads:
            frames["performance"] = pd.concat(self.fitted(n).performance for n in NESTED)
        return exhibit.build(frames, {key: self.settings[key] for key in exhibit.settings})
