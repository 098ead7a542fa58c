"""What an agent is offered before it searches: skills, standing rules and a few memories."""
