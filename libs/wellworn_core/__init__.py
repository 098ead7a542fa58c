"""What every part shares, free of I/O: messages, subjects, parsing, redaction, formats."""
