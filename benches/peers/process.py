"""A tool in a process of its own, which answers one JSON line for each that it is sent. Linux only."""

import fcntl
import json
import os
import signal
import subprocess
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from threading import Thread

from corpus import Row

# A stream should offer as much at once as a file does.
PIPE_BYTES = 1 << 20

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Answer:
    flagged: bool
    score: float
    seconds: float


class Tool:
    def __init__(self, name: str, command: Command) -> None:
        self.name = name
        self.started = time.perf_counter()
        self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout
        with suppress(PermissionError):
            fcntl.fcntl(self._input, fcntl.F_SETPIPE_SZ, PIPE_BYTES)

    def __enter__(self) -> "Tool":
        return self

    def __exit__(self, *_: object) -> None:
        self._process.kill()
        self._process.wait()
        self._output.close()
        with suppress(BrokenPipeError):
            self._input.close()

    def ask(self, row: Row) -> Answer:
        """The time is the tool's own figure for its call; the CLI gives none, and is charged the round trip."""
        lines = [row.line]
        start = time.perf_counter()
        self._send(lines)
        reply = self._output.readline()
        return self._parse(reply, time.perf_counter() - start)

    def stream(self, rows: Sequence[Row]) -> Iterator[Answer]:
        """Sends all the rows without waiting for answers."""
        sender = Thread(target=self._send, args=([b"".join(row.line for row in rows)],), daemon=True)
        sender.start()
        for _ in rows:
            yield self._parse(self._output.readline(), float("nan"))
        sender.join()

    def freeze(self) -> None:
        """ONNX Runtime's idle threads spin, and would take a core from the next tool."""
        self._process.send_signal(signal.SIGSTOP)
        os.waitid(os.P_PID, self._process.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)

    @contextmanager
    def turn(self) -> Iterator[None]:
        self._process.send_signal(signal.SIGCONT)
        yield
        self.freeze()

    def megabytes(self, measure: str) -> float:
        """VmHWM for the peak, VmRSS for now. The peak from getrusage would include the parent's."""
        status = Path(f"/proc/{self._process.pid}/status").read_text()
        return int(status.split(f"{measure}:")[1].split()[0]) * 1024 / 1e6

    def cpu_seconds(self) -> float:
        fields = Path(f"/proc/{self._process.pid}/stat").read_text().rpartition(")")[2].split()
        user, system = fields[11:13]
        return (int(user) + int(system)) / os.sysconf("SC_CLK_TCK")

    def _send(self, lines: Iterable[bytes]) -> None:
        # The reader reports a tool that has ended.
        with suppress(BrokenPipeError):
            self._input.writelines(lines)
            self._input.flush()

    def _parse(self, line: bytes, round_trip: float) -> Answer:
        if not line:
            raise SystemExit(f"{self.name} ended with status {self._process.wait()}")
        reply = json.loads(line)
        if "error" in reply:
            raise SystemExit(f"{self.name}: {reply['error']['message']}")
        return Answer(reply["verdict"] != "allow", reply["score"], reply.get("seconds", round_trip))


@contextmanager
def frozen_tools(commands: Mapping[str, Command], warm_up: Sequence[Row]) -> Iterator[list[Tool]]:
    """Fresh processes, warmed up, which from then on run only in their turns."""
    with ExitStack() as stack:
        tools = []
        for name, command in commands.items():
            tools.append(tool := stack.enter_context(Tool(name, command)))
            with tool.turn():
                for row in warm_up:
                    tool.ask(row)
        yield tools
