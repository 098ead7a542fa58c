"""The tool with which an agent proposes a better text for a skill."""

from pydantic import Field

from wellworn_core.refinement import Proposal, VersionStatus
from wellworn_core.values import Name
from wellworn_core.working_memory import CamelValue
from wellworn_services.gateway import refinements
from wellworn_services.gateway.tools.definition import Call, tool


class ProposalArguments(CamelValue, Proposal):
    skill_id: Name = Field(description="A skill's name, such as debugger-specialist")


class ProposalResult(CamelValue):
    version: str
    current_version: str | None
    status: VersionStatus = Field(
        description="running in an experiment, queued behind one, or waiting for approval"
    )
    edits: tuple[str, ...] = Field(description="The kind of each change")


@tool("adds")
async def propose_refinement(arguments: ProposalArguments, call: Call) -> ProposalResult:
    """Propose better instructions for a skill. Give the whole new body without frontmatter, change
    little, and keep its checks. It is tested, and replaces the current version only if it does
    better in live use."""
    proposal = Proposal(instructions=arguments.instructions, reasoning=arguments.reasoning)
    version = await refinements.propose(arguments.skill_id, proposal, call.bus, call.user)
    return ProposalResult(
        version=version.number,
        current_version=version.parent,
        status=version.status,
        edits=tuple(edit.kind for edit in version.edits),
    )


TOOLS = (propose_refinement,)
