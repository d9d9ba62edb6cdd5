# Regressions, figures and the report.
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
  - jinja2=3.1.6
  - linearmodels=7.0
  - matplotlib-base=3.11.2
  - pyyaml=6.0.3
  - scikit-learn=1.9.1
  - seaborn-base=0.13.2
  - statsmodels=0.15.0
  - pip=26.2.1
  - pip:
      - exchange-calendars==4.13.5
      - python-calamine==0.12.0
      - arch==9.0.0
