"""`python -m referee` is the `referee` command."""

from referee.cli.main import main

if __name__ == "__main__":
    raise SystemExit(main())
