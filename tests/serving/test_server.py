"""`fitrank serve` as a real process, over HTTP on the loopback address."""

import io
import json
import re
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection

import generated
import jsonschema
import pandas as pd
import pytest

from fitrank.cli import invoke

TABLE = generated.mixed().drop(columns=["id", "planet"])
ROWS = json.loads(TABLE.drop(columns="y").head(40).to_json(orient="records", date_format="iso"))
ROW = {"size": 0.5, "colour": "red", "day": "2024-02-01"}
QUICK = {"evaluation": {"cv": 2}, "output": {"report": False}}


@contextmanager
def serving(folder, *options):
    command = [sys.executable, "-m", "fitrank", "serve", folder, "--port", "0", *options]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            yield int(re.search(r"http://127\.0\.0\.1:(\d+)", process.stderr.readline())[1])
        finally:
            process.terminate()
        assert "Traceback" not in process.stderr.read()


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    model = {"name": "lightgbm", "params": {"n_estimators": [10]}}
    results = generated.run(
        TABLE, [model], preprocessing="auto", decision={"threshold": 0.3}, **QUICK
    )
    return results.export(tmp_path_factory.mktemp("served") / "run")


@pytest.fixture(scope="module")
def port(folder):
    with serving(folder) as port:
        yield port


def ask(port, body=None, path="/predict"):
    with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
        sent = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request("GET" if body is None else "POST", path, sent)
        response = connection.getresponse()
        return response.status, json.loads(response.read()), response.headers


def test_it_answers_as_predict_does_with_the_saved_threshold(port, folder, tmp_path, capfd):
    TABLE.head(40).to_csv(file := tmp_path / "rows.csv", index=False)
    assert invoke(["predict", str(folder), str(file), "--reasons", "2"]) == 0
    written = pd.read_csv(io.StringIO(capfd.readouterr().out)).drop(columns=list(TABLE))
    status, answers, _ = ask(port, ROWS, "/predict?reasons=2")
    assert status == 200
    pd.testing.assert_frame_equal(pd.DataFrame(answers), written, rtol=1e-9)
    assert (written.prediction == "yes").tolist() == (written.probability >= 0.3).tolist()
    assert written.probability.between(0.3, 0.5).any()


def test_other_spellings_and_further_columns_change_nothing(port):
    other = {"SIZE": "0.5", "colour": " red", "day": "1 Feb 2024", "note": {"any": ["thing"]}}
    first, second = ask(port, [ROW, other])[1]
    assert first == second == ask(port, [ROW])[1][0]
    assert ask(port, [ROW | {"colour": "\ud800"}])[0] == 200
    assert ask(port, [])[:2] == (200, [])


def test_the_schema_describes_the_rows_and_the_answers(port):
    described = ask(port, path="/openapi.json")[1]["paths"]["/predict"]["post"]
    rows, answers = (
        part["content"]["application/json"]["schema"]
        for part in (described["requestBody"], described["responses"]["200"])
    )
    assert rows["items"]["required"] == ["size", "colour", "day"]
    assert answers["items"]["properties"]["prediction"] == {"enum": ["no", "yes"]}
    jsonschema.validate(ROWS, rows)
    jsonschema.validate(ask(port, ROWS, "/predict?reasons=1")[1], answers)
    assert ask(port, path="/health")[1]["status"] == "ok"


@pytest.mark.parametrize(
    ("row", "column"),
    [
        (ROW | {"size": "large"}, "size"),
        (ROW | {"size": [1]}, "size"),
        (ROW | {"day": "soon"}, "day"),
        ({"size": 1, "day": None}, "colour"),
    ],
)
def test_a_bad_row_is_named_with_its_column(port, row, column):
    status, answer, _ = ask(port, [ROW, ROW, row])
    assert status == 422 and f'row 3, column "{column}"' in answer["detail"].lower()


@pytest.mark.parametrize(
    ("body", "query"),
    [
        *((body, "") for body in (b"", b"{", b"\xff", b"[" * 200_000, ROW, [1], [[1, 2, 3]])),
        *(([ROW], query) for query in ("reasons=-1", "reasons=x", "interval=0.9", "reason=1")),
    ],
    ids=lambda each: repr(each)[:20],
)
def test_a_bad_request_gets_a_422(port, body, query):
    assert ask(port, body, f"/predict?{query}")[0] == 422


def test_rows_that_look_misread_are_named_in_a_header(port):
    assert "FitRank-Warnings" not in ask(port, [ROW])[2]
    status, _, headers = ask(port, [ROW | {"size": 5000, "colour": "rød"}])
    size, colour = json.loads(headers["FitRank-Warnings"])
    assert status == 200 and "far outside" in size and '"rød"' in colour


@pytest.mark.parametrize("cell", ["1e999", '"-1e999"', "9" * 400, '"?"'], ids=lambda x: x[:8])
def test_a_number_that_is_read_as_a_gap_is_named_in_the_header(port, cell):
    rows = [ROW | {"size": size} for size in (None, float("nan"), "@")]
    status, answers, headers = ask(port, json.dumps(rows).replace('"@"', cell).encode())
    (warning,) = json.loads(headers["FitRank-Warnings"])
    assert status == 200 and answers[0] == answers[2]
    assert warning.startswith('Row 3, column "size"') and warning.endswith("read as missing.")


@pytest.mark.parametrize(
    "rest",
    [
        b"Content-Length: 10000001\r\n\r\n",
        b"Transfer-Encoding: chunked\r\n\r\n%x\r\n%b\r\n" % (10**7 + 1, b" " * (10**7 + 1)),
    ],
    ids=["stated", "chunked"],
)
def test_a_body_past_the_limit_is_refused_before_it_ends(port, rest):
    with socket.create_connection(("127.0.0.1", port), timeout=60) as connection:
        connection.sendall(b"POST /predict HTTP/1.1\r\nHost: localhost\r\n" + rest)
        assert connection.recv(12) == b"HTTP/1.1 413"


def test_a_client_that_leaves_halfway_disturbs_nothing(port):
    with socket.create_connection(("127.0.0.1", port)) as connection:
        connection.sendall(b"POST /predict HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\n[")
    assert ask(port, [ROW])[0] == 200


def test_clients_at_once_get_their_own_answers(port):
    expected = ask(port, ROWS, "/predict?reasons=1")[1]
    with ThreadPoolExecutor(32) as pool:
        found = list(pool.map(lambda row: ask(port, [row], "/predict?reasons=1")[1][0], ROWS * 3))
    assert found == expected * 3


def test_a_port_that_is_taken_is_named(port, folder, capfd):
    assert invoke(["serve", str(folder), "--port", str(port)]) == 1
    assert f"port {port}" in capfd.readouterr().err


def test_a_regression_adds_intervals_by_option_or_by_request(tmp_path):
    results = generated.run(table := generated.numbers(), ["ridge"], **QUICK)
    rows = table.head(3).to_dict("records")
    with serving(results.export(tmp_path / "run"), "--interval", "0.8") as port:
        for query, level in (("", 0.8), ("?interval=0.5", 0.5)):
            found = pd.DataFrame(ask(port, rows, f"/predict{query}")[1])[["low", "high"]]
            expected = results.best_model().predict_interval(rows, level)
            assert found.to_numpy() == pytest.approx(expected)
