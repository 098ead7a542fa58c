"""A skill's run over plain HTTP, as a program in any language would do it.

export WELLWORN_URL=$(wellworn up --detach --json | jq -r .url)
export WELLWORN_TOKEN=$(wellworn token create ci --json | jq -r .token)
"""

import os
from datetime import UTC, datetime
from uuid import uuid4

import httpx

session = {
    "id": str(uuid4()),
    "project": {"key": "name:example-api", "name": "example-api"},
    "agent": "my-agent",
    "surface": "api",
}

with httpx.Client(
    base_url=os.environ["WELLWORN_URL"],
    headers={"Authorization": f"Bearer {os.environ['WELLWORN_TOKEN']}"},
) as http:
    load = {
        "skill": "reviewer-specialist",
        "task": "Review the retry logic",
        "session": session,
        "idempotency_key": str(uuid4()),
    }
    loaded = http.post("/v1/skill-sessions", json=load).raise_for_status().json()
    run_id = loaded["memory"]["run"]["id"]
    run = f"/v1/skill-sessions/{run_id}"
    print(loaded["skill"]["instructions"])

    step = {
        "call_id": str(uuid4()),
        "at": datetime.now(UTC).isoformat(),
        "tool": "Bash",
        "input": {"command": "git diff main"},
        "skill_run": run_id,
    }
    activity = {"parts": [{"session": session, "steps": [step]}]}
    http.post("/v1/activity", json=activity).raise_for_status()

    change = {"observations": [{"observation": "The delay between retries has no upper bound"}]}
    http.patch(run, json=change).raise_for_status()
    http.post(f"{run}/outcome", json={"outcome": {"status": "success"}}).raise_for_status()
    ended = http.post(f"{run}/unload", json={"reason": "completed"}).raise_for_status().json()

print(f"The skill session is {ended['state']}")
