"""What Claude Code runs on each event. It pays for every import, so it has next to none."""

import os


def hook() -> None:
    """Record the Claude Code hook payload on standard input, and print any advice for the agent.

    `wellworn install` sets this up. It always exits 0, and it never starts the stack.
    """
    try:
        from wellworn.hook._run import run

        run()
    finally:
        # Whatever went wrong is not the agent's problem, and no thread or socket is waited for.
        os._exit(0)
