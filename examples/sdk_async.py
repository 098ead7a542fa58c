"""An executive delegates to two specialists at once. It starts the local stack."""

import asyncio

from wellworn import AsyncSkillSession, AsyncWellworn


async def delegate(executive: AsyncSkillSession, skill: str, task: str, command: str) -> None:
    async with executive.delegate(skill, task) as run:
        print(f"{run.skill.name} {run.skill.version}: {task}")
        await run.step("Bash", {"command": command})
        await run.report("success")


async def main() -> None:
    async with (
        AsyncWellworn(project="example-library") as wellworn,
        wellworn.skill("executive", "Prepare the release") as executive,
    ):
        await asyncio.gather(
            delegate(executive, "reviewer-specialist", "Review the changes", "git diff v1.4.0"),
            delegate(executive, "documenter-specialist", "Check the manual", "mkdocs build"),
        )
        await executive.report("success", accomplishments=["Reviewed", "Manual builds"])
    print(f"Recorded as invocation {executive.invocation_id}")


asyncio.run(main())
