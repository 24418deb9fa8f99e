"""SQLite files, and a real PostgreSQL that listens on a socket in a temporary folder."""

import os
import shutil
import sqlite3
import subprocess
import tempfile
import traceback
from contextlib import closing
from datetime import datetime
from pathlib import Path

import pandas as pd
import psycopg
import pytest

from fitrank import Benchmark
from fitrank.errors import ConfigError, DataError, FitRankError
from fitrank.tables import (
    Column,
    ReadOptions,
    hide_passwords,
    is_database,
    limits,
    read_pieces,
    read_table,
    without_password,
)

PASSWORD = "s3cret-word"
ROWS = """INSERT INTO sales VALUES (1, 1.250, '007', '2025-01-31 08:30:00'),
    (2, NULL, '120', NULL), (3, 2.5, NULL, '2025-02-01')"""
TABLE = "CREATE TABLE sales (n integer, price numeric(6, 3), code text, day timestamp)"
EXPECTED = pd.DataFrame(
    {
        "n": [1, 2, 3],
        "price": [1.25, None, 2.5],
        "code": pd.Categorical(["007", "120", None]),
        "day": pd.to_datetime([datetime(2025, 1, 31, 8, 30), None, datetime(2025, 2, 1)]),
    }
)


@pytest.fixture(scope="module")
def postgresql():
    found = [shutil.which("initdb"), *sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))]
    if not (initdb := next(filter(None, found), None)):
        stop = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        stop("PostgreSQL is not installed")
    user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
    with tempfile.TemporaryDirectory() as folder:

        def run(program, *arguments):
            command = [Path(initdb).with_name(program), "-D", "data", *arguments]
            subprocess.run(command, cwd=folder, user=user, check=True, stdout=subprocess.DEVNULL)

        Path(folder, "password").write_text(PASSWORD)
        if user:
            shutil.chown(folder, user)
        run("initdb", "-U", "ann", "--pwfile=password", "-A", "scram-sha-256", "-E", "UTF8", "-N")
        run("pg_ctl", "-l", "log", "-o", f"-k {folder} -h '' -F -c timezone=UTC", "start")
        try:
            with psycopg.connect(
                url := f"postgresql://ann:{PASSWORD}@/postgres?host={folder}"
            ) as db:
                db.execute(TABLE).execute(ROWS)
            yield url
        finally:
            run("pg_ctl", "-m", "immediate", "stop")


@pytest.fixture
def sqlite(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "a #1.db")) as database, database:
        database.execute(TABLE).execute(ROWS)
    return str(path)


@pytest.fixture(params=["sqlite", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.mark.parametrize("query", [None, "sales", "SELECT * FROM sales WHERE 'a:b' LIKE 'a%';"])
def test_a_query_or_the_only_table_gives_typed_rows(database, query):
    assert is_database(database)
    pd.testing.assert_frame_equal(read_table(database, ReadOptions(query=query)).frame, EXPECTED)


def test_a_long_result_comes_in_pieces_and_joins_whatever_their_types(database, monkeypatch):
    monkeypatch.setattr(limits, "PIECE_CELLS", 1)
    options = ReadOptions(
        query="WITH RECURSIVE t(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM t WHERE n < 250) "
        "SELECT CASE WHEN n > 200 THEN n / 2.0 WHEN n > 100 THEN n END AS x FROM t"
    )
    pieces = list(read_pieces(database, options, [Column("x", "number")]))
    assert [len(piece.cells) for piece in pieces] == [100, 100, 50]
    assert pieces[2].place(0).endswith("row 201")
    expected = [*range(101, 201), *(n / 2 for n in range(201, 251))]
    assert read_table(database, options).frame["x"].dropna().tolist() == expected


@pytest.mark.parametrize(
    "query",
    [
        "DELETE FROM sales RETURNING *",
        "DROP TABLE sales",
        "SELECT 1; COMMIT; DELETE FROM sales; COMMIT",
        "WITH gone AS (DELETE FROM sales RETURNING *) SELECT * FROM gone",
        "VACUUM INTO 'copy.db'",
    ],
)
def test_a_query_cannot_write(database, query, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(DataError, match="cannot be read"):
        read_table(database, ReadOptions(query=query))
    assert len(read_table(database)) == 3
    assert not Path("copy.db").exists()


def test_a_wrong_query_gets_the_reason(database):
    with pytest.raises(DataError, match=r"prize.*data\.query"):
        read_table(database, ReadOptions(query="SELECT prize FROM sales"))
    with pytest.raises(ConfigError, match='Did you mean "sales"'):
        read_table(database, ReadOptions(query="sale"))
    with pytest.raises(DataError, match="no rows"):
        read_table(database, ReadOptions(query="SELECT * FROM sales WHERE n > 3"))


def test_one_of_several_tables_must_be_named(sqlite):
    with closing(sqlite3.connect(sqlite)) as database:
        database.execute("CREATE TABLE shops (name)")
    with pytest.raises(ConfigError, match=r"has 2 tables.*sales, shops"):
        read_table(sqlite)


def test_a_sqlite_url_opens_the_file_and_never_makes_one(sqlite, tmp_path):
    assert len(read_table(f"sqlite:///{sqlite}")) == 3
    with pytest.raises(DataError, match="cannot be read"):
        read_table(f"sqlite:///{tmp_path}/absent.db")
    assert not (tmp_path / "absent.db").exists()


@pytest.mark.parametrize(
    "change",
    [
        ("ann:", "bob:"),
        ("/postgres?", "/absent?"),
        ("postgresql:", "unknown:"),
        ("postgresql:", "postgresql+pg8000:"),
        ("://", ":/"),
        ("@/", "@s3cret/@/"),
        ("?host", "?absent=1&host"),
    ],
)
def test_no_error_shows_the_password(postgresql, change):
    with pytest.raises(FitRankError) as raised:
        read_table(postgresql.replace(*change))
    assert "s3cret" not in "".join(traceback.format_exception(raised.value, limit=0))


def test_no_file_of_a_run_holds_the_password(postgresql, tmp_path):
    query = "SELECT n % 7 AS x, n % 7 + n % 3 AS y FROM generate_series(1, 60) n"
    settings = {"project": {"n_jobs": 1}, "evaluation": {"cv": 2}, "task": "regression"}
    results = Benchmark(
        data=postgresql, query=query, target="y", models=["ridge"], **settings
    ).run()
    results.export(tmp_path / "out")
    files = {path.name: path.read_bytes() for path in (tmp_path / "out").rglob("*.*")}
    assert b"postgresql://ann@" in files["config.yaml"]
    assert not [name for name, content in files.items() if b"s3cret" in content]


@pytest.mark.parametrize(
    ("source", "shown"),
    [
        ("host=db password=s3cret dbname=shop", "host=db password=***"),
        ("host=db password = 'a s3cret' port=1", "host=db password =***"),
        ("Driver={SQL Server};UID=ann;PWD={a;s3cret}", "Driver={SQL Server};UID=ann;PWD=***"),
        ("Server=db;Password=a s3cret;", "Server=db;Password=***"),
        ("ann:s3cret@db/shop", "ann:***@db/shop"),
        ("jdbc:mysql://ann:s3cret@db/shop", "jdbc:***@db/shop"),
    ],
)
def test_a_connection_string_is_refused_without_its_password(source, shown):
    assert without_password(source) == without_password(Path(source)) == shown
    assert "s3cret" not in hide_passwords(f'Cannot open "{source}".')
    for query in (None, "sales"):
        with pytest.raises(ConfigError, match="neither a file nor a URL") as raised:
            read_table(source, ReadOptions(query=query))
        assert hide_passwords(str(raised.value)).startswith(f"{shown} is neither")


@pytest.mark.parametrize(
    "url", ["mssql://db;password=s3cret", "mysql://ann:a s3cret@db", "mysql://db?pass=s3cret"]
)
def test_a_password_is_hidden_wherever_it_stands_in_a_url(url):
    assert "s3cret" not in without_password(url) + hide_passwords(f"path: {url} # ours")


def test_a_file_keeps_a_name_that_resembles_a_connection_string(tmp_path):
    (path := tmp_path / "reset password=1.csv").write_text("a,b\n1,2\n")
    assert read_table(path).source == str(path)
    assert without_password("logs/token=7/*.csv") == "logs/token=7/*.csv"
