"""The `wellworn` command."""

import sys


def main() -> None:
    from wellworn.cli import run

    run(sys.argv[1:])


if __name__ == "__main__":
    main()
