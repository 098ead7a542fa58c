"""What every service needs: bus, outbox, SQL, settings, logs and health."""
