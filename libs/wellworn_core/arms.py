"""Which arm of an experiment a session is in. The hook imports this, so it imports little."""

from _blake2 import blake2b


def is_challenged(salt: str, session: str) -> bool:
    """Whether the session is served the challenger: true for half of all sessions."""
    hashed = blake2b(f"{salt}\0{session}".encode(errors="backslashreplace"), digest_size=8)
    return hashed.digest()[0] % 2 == 1
