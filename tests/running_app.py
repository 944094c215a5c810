"""`oddsmith app` as a user starts it, for the tests of its server and of its page."""

import json
import re
import signal
import subprocess
import sys
from contextlib import contextmanager
from dataclasses import dataclass
from http.client import HTTPConnection
from pathlib import Path

HOUSE = '''
from oddsmith import Fighter, constant, d, rule

TARGET = constant(5)


@rule(usual={"skill": range(0, 9)})
def test(skill, die=d(6), *, target=TARGET):
    """<img src=x onerror=alert(1)> A d6 and skill reach the target."""
    return {"success": die + skill >= target}


class Brawler(Fighter):
    might: int
    guard: int
    lp: int = 3

    def strike(self, foe):
        if d(6).throw() + self.might > foe.guard:
            foe.lp -= 1
'''
BAD = """
import os
from pathlib import Path
from oddsmith import rule


@rule
def hangs(turns=1):
    while turns > 1:
        Path(__file__).with_name("hanging").write_text(str(os.getpid()))
    return turns


@rule
def crashes(turns=1):
    return os._exit(1) if turns > 1 else turns
"""


@dataclass
class App:
    process: subprocess.Popen
    port: int
    folder: Path

    @property
    def address(self):
        return f"http://127.0.0.1:{self.port}/"

    def send(self, method, path, body=None, **headers):
        connection = HTTPConnection("127.0.0.1", self.port, timeout=60)
        headers = {"Content-Type": "application/json"} | {k.replace("_", "-"): v for k, v in headers.items()}
        connection.request(method, path, body, headers)
        return connection

    def status(self, *arguments, **headers):
        return self.send(*arguments, **headers).getresponse().status

    def ask(self, lang="en", **question):
        """All the parts of the answer, as one."""
        lines = self.send("POST", f"/ask?lang={lang}", json.dumps(question)).getresponse()
        return {key: value for line in lines for key, value in json.loads(line).items()}


@contextmanager
def running_app(folder):
    (folder / "house.py").write_text(HOUSE, encoding="utf-8")
    (folder / "bad.py").write_text(BAD, encoding="utf-8")
    command = [sys.executable, "-m", "oddsmith", "app", "house.py", "bad.py", "--port", "0", "--no-browser"]
    # A test run in the background would otherwise hand down that Ctrl-C is ignored.
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    signal.signal(signal.SIGINT, before)
    with process:
        try:
            said = process.stdout.readline().decode(errors="replace")
            address = re.search(r"http://127\.0\.0\.1:(\d+)/", said)
            assert address, process.stderr.read()
            yield App(process, int(address[1]), folder)
        finally:
            process.terminate()
