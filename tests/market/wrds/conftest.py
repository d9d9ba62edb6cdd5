import pytest
from psycopg import sql

from support.postgres import Relay, load, running_server
from support.wrds_market import wrds_tables
from support.wrds_study import PASSWORD, USER, use_password

# Like an alias that a subscription does not reach, and a release in which idxdvd has no terms.
_VIEWS = """
    CREATE SCHEMA cboe;
    CREATE VIEW cboe.cboe AS SELECT * FROM cboe_all.cboe;
    CREATE SCHEMA optionm_all_old;
    CREATE VIEW optionm_all_old.idxdvd AS SELECT DISTINCT secid, date, rate FROM optionm.idxdvd;
    CREATE VIEW crsp.dsp500list AS
        SELECT permno, mbrstartdt AS start, mbrenddt AS ending FROM crsp.dsp500list_v2;
"""


@pytest.fixture(scope="session")
def stand_in():
    """The port of a server that holds the simulated market as WRDS would."""
    with running_server() as (port, admin):
        for name, frame in wrds_tables().items():
            load(admin, name, frame)
        admin.execute(_VIEWS)
        for table in (name.split(".")[1] for name in wrds_tables() if name.startswith("optionm.")):
            if table != "idxdvd":
                admin.execute(f"CREATE VIEW optionm_all_old.{table} AS TABLE optionm.{table}")
        admin.execute(sql.SQL(f"CREATE USER {USER} PASSWORD {{}}").format(PASSWORD))
        schemas = ", ".join({"optionm_all_old", *(name.split(".")[0] for name in wrds_tables())})
        admin.execute(f"GRANT USAGE ON SCHEMA {schemas} TO {USER}")
        admin.execute(f"GRANT SELECT ON ALL TABLES IN SCHEMA {schemas} TO {USER}")
        yield port


@pytest.fixture
def relay(stand_in, tmp_path_factory, monkeypatch):
    """The way to the stand-in, with the right password in place."""
    use_password(monkeypatch, tmp_path_factory.mktemp("home"))
    relay = Relay(stand_in)
    yield relay
    relay.close()
