from concurrent.futures import ThreadPoolExecutor
from importlib import import_module
from importlib.metadata import entry_points
from pathlib import Path

import pytest
import sqlalchemy as sa
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext

from wellworn_core import catalogue, events
from wellworn_core.errors import WellwornError
from wellworn_core.messages import Event
from wellworn_runtime import outbox
from wellworn_runtime.database import Database
from wellworn_runtime.settings import Settings


@pytest.fixture
def open_database(database_setting, tmp_path):
    opened = []

    def open_database(service):
        settings = Settings(nats_url="unused", data=tmp_path, database_url=database_setting)
        opened.append(Database(service, settings))
        return opened[-1]

    yield open_database
    for database in opened:
        database.close()


def is_ours(name, kind, _):
    """Alembic keeps its own tables beside them."""
    return not (kind == "table" and name.endswith("_version"))


def store_of(service):
    package = f"wellworn_services.{service.replace('-', '_')}"
    app = import_module(f"{package}.app")  # with it, every module that defines a table
    return import_module(f"{package}.store"), Path(app.__file__).with_name("migrations")


@pytest.mark.parametrize("service", sorted({*catalogue.SERVICES} - {catalogue.SESSION_STATE}))
def test_migrations_build_the_tables_that_the_store_uses(service, open_database):
    store, migrations = store_of(service)
    database = open_database(service)
    for _ in range(2):
        database.migrate(migrations)
    with database.read() as sql:
        context = MigrationContext.configure(sql, opts={"include_name": is_ours})
        assert compare_metadata(context, [store.metadata, outbox.metadata]) == []


def test_a_store_from_a_newer_version_is_refused_untouched(open_database):
    _, migrations = store_of(catalogue.MINER)
    database = open_database(catalogue.MINER)
    database.migrate(migrations)
    with database.write() as sql:
        sql.execute(sa.text("UPDATE service_version SET version_num = 'future'"))
    with pytest.raises(WellwornError, match="newer Wellworn"):
        database.migrate(migrations)
    with database.read() as sql:
        assert sql.scalar(sa.text("SELECT version_num FROM service_version")) == "future"


def test_replicas_that_start_together_migrate_once(open_database):
    _, migrations = store_of(catalogue.MINER)
    replicas = [open_database(catalogue.MINER) for _ in range(3)]
    with replicas[0].read(), ThreadPoolExecutor() as pool:
        list(pool.map(lambda replica: replica.migrate(migrations), replicas))
    with replicas[0].read() as sql:
        assert sql.scalar(sa.text("SELECT count(*) FROM service_version")) == 1


def test_missing_settings_are_named_without_a_traceback():
    with pytest.raises(SystemExit, match="WELLWORN_NATS_URL: Field required"):
        Settings.from_environment()


def test_the_catalogue_has_every_service_and_gives_every_event_its_stream():
    installed = {entry.name for entry in entry_points(group="wellworn.services")}
    assert installed == set(catalogue.SERVICES)
    declared = {k for k in vars(events).values() if isinstance(k, type) and issubclass(k, Event)}
    assert {kind for stream in catalogue.STREAMS for kind in stream.events} == declared - {Event}
    for stream in catalogue.STREAMS:
        assert all(kind.subject.startswith(stream.subjects[:-1]) for kind in stream.events)
