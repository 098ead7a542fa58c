"""The `wellworn` command."""

import sys


def main() -> None:
    arguments = sys.argv[1:]
    if arguments[:1] == ["hook"] and not {"-h", "--help"} & set(arguments):
        # Where PYTHONDONTWRITEBYTECODE is set, compiling on each call would double the hook's time.
        sys.dont_write_bytecode = False
        from wellworn.hook import hook

        hook()
    from wellworn.cli import run

    run(arguments)


if __name__ == "__main__":
    main()
