"""The `referee` command, which is also `python -m referee`."""

import gc
import os
import signal


def main() -> int:
    # Until the command has loaded there is nothing to tidy up. A KeyboardInterrupt in the middle of an import would
    # print a traceback, and some libraries turn it into an ImportError or swallow it.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, _leave)
    # Loading and compiling make many objects that all stay alive, and Python's default has it look at them too often.
    gc.set_threshold(20_000)
    from referee.cli.main import parse, run

    args = parse()
    gc.freeze()
    signal.signal(signal.SIGINT, usual)
    return run(args)


def _leave(*_: object) -> None:
    os.write(2, b"referee: interrupted\n")
    os._exit(130)


if __name__ == "__main__":
    raise SystemExit(main())
