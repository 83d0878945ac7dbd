"""Runs `contrail view`, and asks it what the page would."""

import base64
import contextlib
import functools
import http.client
import json
import os
import re
import subprocess
import urllib.parse
import zlib

from harness import CONTRAIL, wait_until


class Server:
    def __init__(self, process):
        self.process = process
        self.has_read = False

    @functools.cached_property
    def url(self):
        return self.process.stdout.readline().decode().strip()

    @property
    def address(self):
        return urllib.parse.urlsplit(self.url)

    def request(self, path, method="GET", **headers):
        with contextlib.closing(http.client.HTTPConnection(self.address.netloc)) as connection:
            connection.request(method, path, headers=headers)
            response = connection.getresponse()
            return response.status, response.read()

    def ask(self, name, **query):
        """Waits until a file has been read."""
        if not self.has_read:
            wait_until(lambda: "percent_read" not in self.ask_at_once("outline"))
            self.has_read = True
        return self.ask_at_once(name, **query)

    def ask_at_once(self, name, **query):
        status, body = self.request(f"{self.address.path}{name}?{urllib.parse.urlencode(query)}")
        assert status == 200
        return json.loads(body)[0]

    def events(self):
        outline = self.ask("outline")
        for number in range(-(-outline["events"] // outline["events_per_page"])):
            now = 0
            for step, kind, _, _, fields in self.ask("page", number=number)["events"]:
                now += step
                yield now, outline["classes"][kind], fields


@contextlib.contextmanager
def serve(*arguments, feed=b"", browser="true", status=0):
    process = subprocess.Popen([CONTRAIL, "view", *arguments], stdin=subprocess.PIPE,
                               stdout=subprocess.PIPE, env=os.environ | {"BROWSER": browser})
    try:
        process.stdin.write(feed)
        process.stdin.flush()
        yield Server(process)
    finally:
        process.terminate()
        process.communicate(timeout=60)
    assert process.returncode == status


def answers_in(report, run=None):
    """`run` is the index of one of a campaign's inputs."""
    packed, *runs = re.search(r'id="answers">([^<]*)<', report.read_text())[1].split("\n")
    if run is not None:
        packed = dict(line.split(":") for line in runs)[str(run)]
    return json.loads(b"".join(zlib.decompress(base64.b64decode(part)) for part in packed.split()))


def table_in(figures, name):
    return next(table for table in figures["tables"] if table["name"] == name)


def cells_of(table, row):
    return {column["name"]: cell for column, cell in zip(table["columns"], row["cells"])}


def assert_agrees_with_stats(figures, stats):
    """Each thread's counts and longest times are the same."""
    table = table_in(figures, "thread")
    assert len(table["rows"]) == len(stats["threads"]) > 0
    for row, expected in zip(table["rows"], stats["threads"]):
        cells = cells_of(table, row)
        assert cells["cpu_time"][0] == expected["cpu_ns"]
        assert cells["switch_ins"][0] == expected["switch_ins"]
        if expected["response"] and "unfinished" not in expected["response"]:
            assert cells["response"][0] == expected["response"]["max_ns"]
