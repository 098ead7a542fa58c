"""Finds workflows, pitfalls and corrections in invocations."""
