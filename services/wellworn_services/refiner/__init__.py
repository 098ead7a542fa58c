"""A skill's life: create, test, correct, deploy, experiment, evolve."""
