"""Who is calling: HTTP in, bus messages out."""
