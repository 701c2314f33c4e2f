"""Runs a bot command, and sees to it that nothing which the bot started outlives it.

It is a program of its own, so that it can clear up even after its parent is killed outright: its standard input is a
pipe that closes when the parent lets go or dies. It imports as little as it can, in order to start quickly.
"""

import contextlib
import ctypes
import os
import signal
import sys
import threading

_PR_SET_CHILD_SUBREAPER = 36
CANNOT_START = 127


def _not_started(command: list[str], error: OSError) -> int:
    print(f"cannot start {command[0]}: {error.strerror}", file=sys.stderr)
    return CANNOT_START


if sys.platform == "win32":
    import subprocess
    from pathlib import Path

    sys.path.append(str(Path(__file__).parents[2]))
    from referee import processes

    def main(command: list[str]) -> int:
        processes.lead_group()
        try:
            bot = subprocess.Popen(command, stdin=subprocess.DEVNULL, stdout=1, stderr=2)
        except OSError as error:
            return _not_started(command, error)
        processes.at_end_of_input(bot.kill)
        status = bot.wait()
        processes.kill_descendants()
        # The status of a crash has its highest bit set, and `_exit` takes a signed number.
        return ctypes.c_int(status).value

else:

    def main(command: list[str]) -> int:
        # On Linux, a process that leaves the bot's group still becomes our child when its own parent ends.
        adopting = sys.platform == "linux" and ctypes.CDLL(None).prctl(_PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0
        no_input = os.POSIX_SPAWN_OPEN, 0, os.devnull, os.O_RDONLY, 0
        try:
            bot = os.posix_spawnp(
                command[0], command, os.environ, file_actions=[no_input], setpgroup=0, setsigdef=[signal.SIGPIPE]
            )
        except OSError as error:
            return _not_started(command, error)

        def kill(*_: object) -> None:
            with contextlib.suppress(ProcessLookupError, PermissionError):
                os.killpg(bot, signal.SIGKILL)

        def kill_when_let_go() -> None:
            os.read(0, 1)
            kill()

        signal.signal(signal.SIGTERM, kill)
        threading.Thread(target=kill_when_let_go, daemon=True).start()
        status = os.waitstatus_to_exitcode(os.waitpid(bot, 0)[1])
        kill()
        while adopting and (orphans := _children()):
            for orphan in orphans:
                os.kill(orphan, signal.SIGKILL)
            for orphan in orphans:
                os.waitpid(orphan, 0)
        return status if status >= 0 else 128 - status

    def _children() -> list[int]:
        if sys.platform == "linux":
            try:
                os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOHANG | os.WNOWAIT)
            except ChildProcessError:
                return []
        found = []
        for name in filter(str.isdigit, os.listdir("/proc")):
            with contextlib.suppress(OSError, IndexError), open(f"/proc/{name}/stat", "rb") as stat:
                if int(stat.read().rpartition(b")")[2].split()[1]) == os.getpid():
                    found.append(int(name))
        return found


if __name__ == "__main__":
    os._exit(main(sys.argv[1:]))
