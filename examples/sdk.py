"""Run a skill, delegate to another, and record work under none. It starts the local stack."""

from wellworn import Wellworn

with Wellworn(project="example-shop") as wellworn:
    with wellworn.skill("debugger-specialist", "Fix the rounding of totals") as run:
        print(run.instructions)  # Give these to your model.

        run.step("Bash", {"command": "pytest tests/test_cart.py"}, output="1 failed", ok=False)
        run.observe("Each line is rounded before the sum is taken")
        run.step("Edit", {"file_path": "shop/cart.py"})
        run.update(progress=0.8, files=["shop/cart.py"])

        with run.delegate("tester-specialist", "Cover totals of many small lines") as tester:
            tester.step("Bash", {"command": "pytest"}, output="42 passed")
            tester.report("success")

        run.report("success", learnings=["Round money once, at the end"])

    run.feedback(rating=5)

    with wellworn.task("Update the lock file") as task:
        task.step("Bash", {"command": "uv lock --upgrade"})
        task.report("success")

print(f"Recorded as invocation {run.invocation_id}")
