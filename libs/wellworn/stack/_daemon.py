"""The detached supervisor: `HOME [IDLE_MINUTES]`.

Whoever launched it reads its stderr, which closes once the stack is healthy or says why it is not.
"""

import os
import sys
import traceback
from pathlib import Path

from wellworn.home import Home
from wellworn.stack._supervisor import Supervisor
from wellworn_core.errors import WellwornError


def _release_the_launcher() -> None:
    os.dup2(sys.stdout.fileno(), sys.stderr.fileno())


def _main(folder: str, idle_minutes: str | None = None) -> None:
    # Left to init, it does not linger as a zombie under a long-lived launcher.
    if os.fork():
        os._exit(0)
    supervisor = Supervisor(Home(Path(folder)), float(idle_minutes) if idle_minutes else None)
    try:
        supervisor.run(when_healthy=_release_the_launcher)
    except (WellwornError, OSError) as error:
        supervisor.say(str(error))
        sys.exit(str(error))
    except Exception:
        supervisor.say(traceback.format_exc())
        raise


if __name__ == "__main__":
    _main(*sys.argv[1:])
