"""The local stack: real servers and services on loopback, without Docker or root."""
