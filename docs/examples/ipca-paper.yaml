# Büchner and Kelly's sample, from WRDS. Copy this to config.yaml in a folder of its own,
# set wrds.user, and run `optrisk run -j 8` there.
# docs/wrds.md covers the login and the subscriptions.
source: wrds
years: [1996, 2017]
index: SPX
as_published: false  # true follows the paper even where it looks ahead.

wrds:
  user: null
  stocks: []  # The index alone.

files:
  download_series: true  # NBER recessions and He, Kelly and Manela's factors are not on WRDS.
