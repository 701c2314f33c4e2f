import sys

from referee.cli.main import main

sys.exit(main(["conformance", *sys.argv[1:]]))
