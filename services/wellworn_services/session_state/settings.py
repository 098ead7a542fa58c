"""session-state's own settings."""

from pydantic import PositiveFloat, SecretStr, field_validator

from wellworn_runtime.settings import Settings


class SessionStateSettings(Settings):
    redis_url: SecretStr
    feedback_days: PositiveFloat = 7
    """How long an ended skill session takes feedback: long enough for a review after a holiday."""

    @field_validator("redis_url")
    @classmethod
    def _is_redis(cls, url: SecretStr) -> SecretStr:
        if not url.get_secret_value().startswith(("redis://", "rediss://", "unix://")):
            raise ValueError("it must start with redis://, rediss:// or unix://")
        return url
