"""The surface: command line, SDK, hook, transcript readers and the local stack."""
