"""A program that installs one conda-forge package and its dependencies: `PACKAGE PREFIX`."""

import asyncio
import os
import sys
import tempfile
from pathlib import Path

import rattler


async def _install(package: str, prefix: Path, downloads: Path) -> None:
    records = await rattler.solve(
        ["conda-forge"],
        [package],
        gateway=rattler.Gateway(cache_dir=downloads / "index"),
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, cache_dir=downloads / "packages", show_progress=False)


def _main(package: str, prefix: Path) -> int:
    try:
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            asyncio.run(_install(package, prefix, Path(downloads)))
    except Exception as error:  # rattler's errors share no base class
        print(*str(error).split(), file=sys.stderr, flush=True)
        return 1
    return 0


if __name__ == "__main__":
    # The interpreter's own shutdown would run beside rattler's threads, which call back into it.
    os._exit(_main(sys.argv[1], Path(sys.argv[2])))
