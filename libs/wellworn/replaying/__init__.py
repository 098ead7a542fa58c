"""The third level of TEST: a skill's local steps, run in a throwaway copy with no network."""

from wellworn.replaying._sandbox import Sandbox, sandbox
from wellworn.replaying._steps import Result, replay, summary

__all__ = ["Result", "Sandbox", "replay", "sandbox", "summary"]
