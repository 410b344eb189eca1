"""A real `armwise serve` process on a free loopback port."""

import json
import os
import signal
import subprocess
import sys
import tempfile

import httpx

ADMIN, CLIENT, METRICS = "admin-token-for-tests", "client-token-for-tests", "metrics-token-for-tests"
TOKENS = {"ARMWISE_TOKEN": ADMIN, "ARMWISE_CLIENT_TOKEN": CLIENT, "ARMWISE_METRICS_TOKEN": METRICS}


def environment(**variables):
    return {name: value for name, value in os.environ.items() if not name.startswith("ARMWISE_")} | variables


class Server:
    def __init__(self, *arguments, variables=TOKENS, **options):
        self._log = tempfile.TemporaryFile("a+")  # noqa: SIM115
        self._clients = []
        self.process = subprocess.Popen(
            [sys.executable, "-m", "armwise", "serve", "--port", "0", "--json", *map(str, arguments)],
            env=environment(**variables),
            stdout=subprocess.PIPE,
            stderr=self._log,
            text=True,
            **options,
        )
        line = self.process.stdout.readline()
        assert line, self.log
        self.facts = json.loads(line)
        self.url = self.facts["url"]
        self.admin = self.client(ADMIN)

    @property
    def log(self):
        self._log.seek(0)
        return self._log.read()

    def client(self, token=None):
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        self._clients.append(
            httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False, verify=False)
        )
        return self._clients[-1]

    def create(self, name, arms=("a", "b"), **definition):
        """Returns the experiment's path."""
        path = f"/v1/experiments/{name}"
        reply = self.admin.put(path, json={"arms": list(arms), **definition})
        assert reply.status_code == 200, reply.text
        return path

    def stop(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        try:
            return self.process.wait(60)
        finally:
            self.process.kill()

    def __enter__(self):
        return self

    def __exit__(self, *_):
        for client in self._clients:
            client.close()
        self.stop()
        self.process.stdout.close()
        self._log.close()
