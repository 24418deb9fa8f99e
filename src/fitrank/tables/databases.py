"""The rows of a query, from a SQLite file or a database URL. Nothing can be written to either."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from typing import Any
lazy import sqlite3

import numpy as np

from fitrank.errors import ConfigError, DataError, import_extra, key, nearest
from fitrank.tables import limits
from fitrank.tables.addresses import without_password
from fitrank.tables.cells import Cells
from fitrank.tables.frames import from_objects

_DOWNLOADS = ("http", "https", "ftp", "s3", "gs", "az", "abfs", "hdfs", "file")
_BATCH_ROWS = 20_000
_SQLITE_TABLES = (
    "SELECT name FROM sqlite_schema WHERE type IN ('table', 'view') AND name NOT GLOB 'sqlite_*'"
)


def read_sqlite(path: Path, source: str, query: str | None) -> Iterator[Cells]:
    try:
        with closing(sqlite3.connect(f"{path.resolve().as_uri()}?mode=ro", uri=True)) as database:
            database.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)  # VACUUM INTO would write a file
            tables = [name for (name,) in database.execute(_SQLITE_TABLES)]
            sql = _statement(
                query, lambda: tables, lambda n: '"' + n.replace('"', '""') + '"', source
            )
            cursor = database.execute(sql)
            yield from _batches(cursor, [column[0] for column in cursor.description or ()], source)
    except sqlite3.Error as error:
        raise _failure(source, str(error), query) from None


def read_url(url: str, query: str | None) -> Iterator[Cells]:
    source, scheme = without_password(url), url.partition(":")[0].lower()
    if scheme in _DOWNLOADS:
        raise DataError(f"{source} is not a database. Download the file, and name its path.")
    sql = import_extra("sqlalchemy", "sql", "Reading a database URL")
    address = _parse(sql, url, source)
    if address.get_backend_name() == "sqlite":
        yield from read_sqlite(Path(address.database or "").expanduser(), source, query)
        return
    try:
        with sql.create_engine(address, poolclass=sql.NullPool).connect() as connection:
            connection.exec_driver_sql("SET TRANSACTION READ ONLY")
            catalogue, quote = sql.inspect(connection), connection.dialect.identifier_preparer.quote
            statement = _statement(
                query,
                lambda: catalogue.get_table_names() + catalogue.get_view_names(),
                quote,
                source,
            )
            # A cursor on the server keeps memory flat, and takes one SELECT and nothing else.
            streaming = connection.execution_options(stream_results=True, no_parameters=True)
            with streaming.exec_driver_sql(statement) as result:
                yield from _batches(result, list(result.keys()), source)
    except ImportError as error:
        raise ConfigError(f"{source} needs the driver {error.name}. Install it.") from None
    except (sql.exc.SQLAlchemyError, ValueError, TypeError) as error:
        reason = str(getattr(error, "orig", None) or error).partition("\n")[0]
        if address.password:
            reason = re.sub(rf"(?<!\w){re.escape(address.password)}(?!\w)", "***", reason)
        raise _failure(source, reason, query) from None


def _parse(sql: Any, url: str, source: str) -> Any:
    try:
        # Past a second @, part of the password would be looked up and shown as the host.
        if url.count("@") > 1 and not url.startswith("sqlite"):
            raise ValueError
        address = sql.make_url(re.sub("^postgres(?=[:+])", "postgresql", url))
    except sql.exc.ArgumentError, ValueError:
        raise ConfigError(
            f"{source} is not a database URL such as postgresql://host/name. "
            "In a user's name or a password, write an at sign as %40."
        ) from None
    if address.get_backend_name() == "postgresql" and "connect_timeout" not in address.query:
        return address.update_query_dict({"connect_timeout": "20"})
    return address


def _statement(
    query: str | None, tables: Callable[[], list[str]], quote: Callable[[str], str], source: str
) -> str:
    """The query, or else all of the table that it names, or of the only one."""
    if query and not re.fullmatch(r"\w+", query):
        return query
    names = tables()
    if query in names or (not query and len(names) == 1):
        return f"SELECT * FROM {quote(query or names[0])}"
    if not names:
        raise DataError(f"{source} has no tables.")
    found = f'has no table "{query}"' if query else f"has {len(names):,} tables"
    raise ConfigError(
        f"{source} {found}. Give {key('data.query')} a SELECT statement or a table's name. "
        f"{nearest(query or '', names)}"
    )


def _batches(cursor: Any, names: Sequence[str], source: str) -> Iterator[Cells]:
    if not names:
        raise ConfigError(f"{key('data.query')} gives no rows. Write a SELECT statement.")
    first, size = 1, max(100, min(_BATCH_ROWS, limits.PIECE_CELLS // len(names)))
    while (rows := cursor.fetchmany(size)) or first == 1:
        columns = list(zip(*rows, strict=True)) or [()] * len(names)
        yield from_objects(columns, names, source, np.arange(len(rows)) + first)
        first += len(rows) or 1


def _failure(source: str, reason: str, query: str | None) -> DataError:
    check = f"the address and {key('data.query')}" if query else "the address"
    return DataError(f"{source} cannot be read: {reason.rstrip('.')}. Check {check}.")
