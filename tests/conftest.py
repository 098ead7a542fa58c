"""What every test shares. No test can reach the home folder or the settings of who runs it."""

import os

import platformdirs
import pytest
from hypothesis import settings

pytest_plugins = ["tests.servers", "tests.bus", "tests.command_line"]

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

# Fetched servers are shared by all tests, so the cache is fixed before HOME changes.
os.environ.setdefault("XDG_CACHE_HOME", str(platformdirs.user_cache_path()))
_KEPT = ("WELLWORN_NATS_SERVER", "WELLWORN_REDIS_SERVER", "WELLWORN_POSTGRES", "WELLWORN_BWRAP")
_AGENTS = ("CLAUDE_", "CODEX_", "GEMINI_", "ANTHROPIC_", "XDG_DATA_HOME", "XDG_CONFIG_HOME")


@pytest.fixture(autouse=True, scope="session")
def _scratch_home(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        for name in list(os.environ):
            if name.startswith(("WELLWORN_", *_AGENTS)) and name not in _KEPT:
                patch.delenv(name)
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield
