"""Runs the command line in processes that are forked from one that has already imported docferry.

Each is a real process, with its own environment, signals and exit status. It is spared the imports, which are most of
a short command's time, and it gets the limits that the test has set.
"""

import gc
import multiprocessing
import os
import pkgutil
import runpy
import subprocess
import sys

import stamina

# Not the commands themselves, whose consoles look at the terminal and the environment when they are imported.
PRELOADED = [
    __name__,
    "connectors.dropbox",
    "connectors.folder",
    "connectors.google_drive",
    "docferry.cli",
    "docferry.service",
    "docferry.workers.worker",
    "google.oauth2.service_account",
    "pipelines.extract.steps.sequence",
    "rich.progress",
    "rich.table",
]

limits = {}
"""The values that a forked process gives to constants, by their dotted names. The `set_limit` fixture fills it."""

_context = multiprocessing.get_context("forkserver")
_context.set_forkserver_preload(PRELOADED)


def start(*arguments, stdout, stderr, cwd=None, env=None, forked=True):
    """Start `docferry`, with its output in these files and `env` added to its environment.

    Clear `forked` to start a new interpreter, which does its own imports and keeps the real limits.
    """
    arguments, cwd, env = list(map(str, arguments)), cwd or os.getcwd(), os.environ | (env or {})
    with open(stdout, "w") as out, open(stderr, "w") as err:
        if forked:
            return _ForkedProcess(arguments, stdout, stderr, cwd, env, limits)
        command = [sys.executable, "-m", "docferry", *arguments]
        return subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=out, stderr=err, cwd=cwd, env=env)


class _ForkedProcess:
    """Has the parts of `subprocess.Popen` that tests use."""

    def __init__(self, *arguments):
        self._process = _context.Process(target=_main, args=arguments)
        self._process.start()
        self.pid = self._process.pid
        self.kill, self.terminate = self._process.kill, self._process.terminate

    def wait(self, timeout=None):
        self._process.join(timeout)
        if self._process.exitcode is None:
            raise subprocess.TimeoutExpired("docferry", timeout)
        return self._process.exitcode


def _main(arguments, stdout, stderr, cwd, env, limits):
    gc.freeze()  # A collection would copy every page that this process shares with the server.
    for descriptor, path in enumerate((os.devnull, stdout, stderr)):
        with open(path, "r+") as file:
            os.dup2(file.fileno(), descriptor)
    os.chdir(cwd)
    os.environ.clear()
    os.environ.update(env)
    for name, value in limits.items():
        module, _, constant = name.rpartition(".")
        setattr(pkgutil.resolve_name(module), constant, value)
    stamina.set_testing(True, attempts=100, cap=True)
    sys.argv[1:] = arguments
    runpy.run_module("docferry", run_name="__main__")
