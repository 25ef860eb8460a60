"""A program on a pseudo-terminal, as sshd would run it."""

import contextlib
import fcntl
import os
import select
import struct
import subprocess
import termios
import time


class Terminal:
    def __init__(self, command, size=(120, 40), environment=None):
        self._master, slave = os.openpty()
        fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", size[1], size[0], 0, 0))
        self.started = time.perf_counter()
        self.process = subprocess.Popen(
            command,
            stdin=slave,
            stdout=slave,
            stderr=slave,
            start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env=os.environ
            | {"TERM": "xterm-256color", "COLORTERM": "truecolor"}
            | (environment or {}),
        )
        os.close(slave)

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.hang_up()

    def hang_up(self):
        if self._master is not None:
            os.close(self._master)
            self._master = None

    def send(self, keys):
        """Returns the time at which they were sent."""
        os.write(self._master, keys.encode())
        return time.perf_counter()

    def read(self, seconds, most=1 << 16):
        """Whatever comes within that time, as soon as something does."""
        with contextlib.suppress(OSError):
            if select.select([self._master], [], [], seconds)[0]:
                return os.read(self._master, most)
        return b""

    def wait_for(self, wanted, seconds=120):
        """Returns the time at which the bytes came."""
        seen, deadline = b"", time.perf_counter() + seconds
        while wanted not in seen:
            if time.perf_counter() > deadline or self.process.poll() is not None:
                raise TimeoutError(f"{wanted!r} never came; last output: {seen[-2000:]!r}")
            seen = seen[-2000:] + self.read(0.1)
        return time.perf_counter()

    def settle(self, quiet=0.3, seconds=120):
        """Read until nothing comes for `quiet` seconds. Returns the bytes, and when they ended."""
        output, last = b"", time.perf_counter()
        deadline = last + seconds
        while chunk := self.read(quiet):
            if last > deadline:
                raise TimeoutError(f"the output never stopped: {chunk[:200]!r}")
            output, last = output + chunk, time.perf_counter()
        return output, last

    def wait_for_exit(self, seconds=30):
        deadline = time.perf_counter() + seconds
        while self.process.poll() is None and time.perf_counter() < deadline:
            self.read(0.05)
        return self.process.poll()
