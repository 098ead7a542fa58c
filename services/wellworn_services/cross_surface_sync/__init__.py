"""What each session is served: which skills, rendered how, and what advice."""
