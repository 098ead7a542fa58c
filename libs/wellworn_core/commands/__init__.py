"""Shell commands and API calls: parsing, and what is known about programs."""
