"""Checks of skills and subagents that people wrote. Claude Code loads broken ones in silence."""

from wellworn_core.linting._findings import Findings
from wellworn_core.linting._skills import lint_skill
from wellworn_core.linting._subagents import lint_subagent

__all__ = ["Findings", "lint_skill", "lint_subagent"]
