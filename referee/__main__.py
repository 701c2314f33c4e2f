"""The `referee` command, which is also `python -m referee`."""

import os
import signal


def main() -> int:
    # Until the command has loaded there is nothing to tidy up. A KeyboardInterrupt in the middle of an import would
    # print a traceback, and some libraries turn it into an ImportError or swallow it.
    usual = signal.getsignal(signal.SIGINT)
    if usual is signal.default_int_handler:
        signal.signal(signal.SIGINT, _leave)
    from referee.cli.main import parse, run

    args = parse()
    signal.signal(signal.SIGINT, usual)
    return run(args)


def _leave(*_: object) -> None:
    os.write(2, b"referee: interrupted\n")
    os._exit(130)


if __name__ == "__main__":
    raise SystemExit(main())
