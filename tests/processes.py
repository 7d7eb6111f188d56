"""Real processes for tests. Each leads a process group, so that it can be ended whole."""

import os
import signal
import socket
import subprocess
import time
from contextlib import suppress

import psutil

#: Generous, for loaded machines. Nothing waits this long unless it fails.
PATIENCE_SECONDS = 120


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return listener.getsockname()[1]


def wait_until(condition, seconds=PATIENCE_SECONDS, explain=lambda: ""):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"Still waiting after {seconds} seconds.\n{explain()}")
        time.sleep(0.05)
    return result


def is_alive(process):
    with suppress(psutil.NoSuchProcess):
        return process.status() != psutil.STATUS_ZOMBIE
    return False


class Process:
    def __init__(self, command, log, **options):
        self._command, self._log, self._options = [str(part) for part in command], log, options
        self.start()

    def start(self):
        with open(self._log, "ab") as log:
            self.popen = subprocess.Popen(
                self._command, stdout=log, stderr=log, start_new_session=True, **self._options
            )

    @property
    def is_running(self):
        return self.popen.poll() is None

    def output(self):
        return self._log.read_text(errors="replace")

    def children(self):
        with suppress(psutil.NoSuchProcess):
            return psutil.Process(self.popen.pid).children(recursive=True)
        return []

    def signal_group(self, number):
        with suppress(ProcessLookupError):
            os.killpg(self.popen.pid, number)

    def freeze_when(self, condition):
        def is_caught():
            self.signal_group(signal.SIGSTOP)
            time.sleep(0.02)  # what it has already sent arrives
            return condition() or self.signal_group(signal.SIGCONT)

        wait_until(is_caught)

    def stop(self, number=signal.SIGTERM):
        self.popen.send_signal(number)
        return self.popen.wait(PATIENCE_SECONDS)

    def kill(self):
        self.signal_group(signal.SIGKILL)
        self.popen.wait()
