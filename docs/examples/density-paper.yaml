# Shi, Cao and Chen's sample, from WRDS. Copy this to config.yaml in a folder of its own,
# set wrds.user, and run `optrisk run -j 8` there.
# docs/wrds.md covers the login, the subscriptions and the size of the download.
source: wrds
years: [1996, 2022]
index: SPX
as_published: false  # true follows the paper even where it looks ahead.

wrds:
  user: null
  stocks: sp500
  without: [surface, factors, momentum, vix]  # Only the IPCA paper reads these.

density_paper:
  tickers:  # Figure 3 and Table 22. A stock goes by its last ticker.
    Technology: [AAPL, CSCO, NVDA, EA]
    Healthcare: [ABT, GILD, PFE, LH]
    Financial: [AIG, C, CB, MSCI]
    Industrial: [MMM, EMN, CTAS, UAL]
