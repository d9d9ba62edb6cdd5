# Markets, chains, densities and panels.
channels: [conda-forge]
dependencies:
  - python=3.12
  - cvxopt=1.3.3
  - joblib=1.5.3
  - lazy-loader=0.6
  - numba=0.68.0
  - numpy=2.4.6
  - pandas=3.0.6
  - platformdirs=4.13.0
  - pyarrow=25.0.0
  - pydantic=2.14.1
  - python-duckdb=1.5.1
  - scipy=1.17.1
  - threadpoolctl=3.7.0
  - pip=26.2.1
  - pip:
      - exchange-calendars==4.13.5
      - python-calamine==0.12.0
