"""Assembles steps into invocations."""
