"""Running the command line as a user does."""

import json
import subprocess
import sys
import time

COMMAND = [sys.executable, "-m", "genofuzz"]
SUMS = "<e> ::= (<e>+<e>) | (<e>*<e>) | <real(0, 3)>\n"


def genofuzz(*arguments, cwd=None):
    return subprocess.run([*COMMAND, *map(str, arguments)], cwd=cwd, capture_output=True, text=True, timeout=200)


def answer(*arguments, cwd=None):
    done = genofuzz(*arguments, "--json", cwd=cwd)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout)


def refusal(*arguments, cwd=None):
    done = genofuzz(*arguments, cwd=cwd)
    assert done.returncode and not done.stdout and "Traceback" not in done.stderr, done.stderr
    return done.stderr


def start(*arguments, cwd=None):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    return subprocess.Popen([*COMMAND, *map(str, arguments)], cwd=cwd, text=True, **pipes)


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.005)
