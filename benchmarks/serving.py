"""`fitrank serve` beside FastAPI around a pickled pipeline: python -m benchmarks.serving

32 clients send one row at a time over the loopback address, each on its own connection.
"""

import argparse
import asyncio
import json
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.harness import FITRANK, header, row
from benchmarks.predicting import MODELS, pairs

NAMES = (*MODELS, "bank_marketing")
PEER = """
import pickle, socket, sys
import pandas as pd, uvicorn
from fastapi import FastAPI

pipeline, app = pickle.load(open(sys.argv[1], "rb")), FastAPI()

@app.post("/predict")
async def predict(rows: list[dict]):
    chances = pipeline.predict_proba(pd.DataFrame(rows))[:, 1].tolist()
    labels = pipeline.classes_.tolist()
    return [{"prediction": labels[p > 0.5], "probability": p} for p in chances]

listener = socket.create_server(("127.0.0.1", 0))
listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
print(f"127.0.0.1:{listener.getsockname()[1]}", file=sys.stderr, flush=True)
uvicorn.Server(uvicorn.Config(app, log_level="warning", access_log=False)).run([listener])
"""
CLIENTS = 32


async def client(port: int, bodies: list[bytes]) -> int:
    """The number of requests that got no prediction."""
    reader, writer = await asyncio.open_connection("127.0.0.1", port)
    errors = 0
    for body in bodies:
        head = "POST /predict HTTP/1.1\r\nHost: localhost\r\nContent-Type: application/json\r\n"
        writer.write(f"{head}Content-Length: {len(body)}\r\n\r\n".encode() + body)
        found = await reader.readuntil(b"\r\n\r\n")
        answer = await reader.readexactly(int(re.search(rb"content-length: (\d+)", found)[1]))
        errors += not found.startswith(b"HTTP/1.1 200") or b"probability" not in answer
    writer.close()
    return errors


async def clients(port: int, bodies: list[bytes]) -> int:
    return sum(await asyncio.gather(*(client(port, bodies[n::CLIENTS]) for n in range(CLIENTS))))


def load(command: list[object], bodies: list[bytes]) -> tuple[float, int]:
    """Requests a second, and errors."""
    with subprocess.Popen(list(map(str, command)), stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(re.search(r"127\.0\.0\.1:(\d+)", server.stderr.readline())[1])
            asyncio.run(clients(port, bodies[:CLIENTS]))
            start = time.perf_counter()
            errors = asyncio.run(clients(port, bodies))
            return len(bodies) / (time.perf_counter() - start), errors
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--requests", type=int, default=10_000, help="the peer gets a fortieth")
    parser.add_argument("--models", nargs="+", default=NAMES, choices=NAMES)
    parser.add_argument("--keep", type=Path, help="a folder that keeps the models between runs")
    options = parser.parse_args()
    header("Model", "Pipeline, requests/s", "FitRank, requests/s", "Times", "Errors")
    with tempfile.TemporaryDirectory() as scratch:
        for pair in pairs(options.keep or Path(scratch), options.models):
            sample = pair.rows.sample(options.requests, replace=True, random_state=0)
            bodies = [json.dumps([each]).encode() for each in sample.to_dict("records")]
            theirs, failed = load([sys.executable, "-c", PEER, pair.pickled], bodies[::40])
            assert not failed
            ours, errors = load([*FITRANK, "serve", pair.run, "--port", 0], bodies)
            rates = f"{theirs:,.0f}", f"{ours:,.0f}", f"{ours / theirs:.1f}"
            row(pair.name, *rates, f"{errors} of {len(bodies):,}")


if __name__ == "__main__":
    main()
