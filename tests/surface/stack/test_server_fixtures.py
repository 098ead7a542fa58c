import nats
import sqlalchemy as sql

from wellworn.stack import _servers


async def test_the_nats_fixture_is_an_empty_jetstream_server(nats_url):
    async with await nats.connect(nats_url) as client:
        assert await client.jetstream().streams_info() == []
        assert client.max_payload == 1024 * 1024


def test_nats_refuses_a_wrong_password(nats_url):
    assert _servers.nats_answers(nats_url)
    assert not _servers.nats_answers(nats_url.replace("@", "x@"))


def test_redis_refuses_a_wrong_password(redis_url):
    assert _servers.redis_answers(redis_url)
    assert not _servers.redis_answers(redis_url.replace("@", "x@"))


def test_the_database_fixture_is_empty_and_keeps_any_script(database_url):
    engine = sql.create_engine(database_url)
    with engine.begin() as connection:
        assert sql.inspect(connection).get_table_names() == []
        connection.execute(sql.text("CREATE TABLE notes (body TEXT)"))
        connection.execute(sql.text("INSERT INTO notes VALUES ('连接超时')"))
        assert connection.scalar(sql.text("SELECT length(body) FROM notes")) == 4
    engine.dispose()
