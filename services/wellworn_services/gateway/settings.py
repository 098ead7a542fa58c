"""The gateway's own settings."""

from pathlib import Path

from pydantic import Field, PositiveInt, SecretStr

from wellworn_runtime.settings import Settings


class GatewaySettings(Settings):
    host: str = "127.0.0.1"
    port: int = Field(default=8420, ge=1, le=65535)
    owner_token: SecretStr = Field(min_length=20)
    """The token of the first user, `owner`, who is an admin."""
    activity_file: Path | None = None
    """Touched on use, so that a supervisor can stop an idle stack."""
    max_request_bytes: PositiveInt = 16_000_000
    """Thirty times what `learn` sends at once."""
