"""Search: candidates by keyword and by meaning, fusion, alignment with the goal, and MaxSim."""
