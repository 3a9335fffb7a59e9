"""The cell engine, which cuts a domain along the gates of a circuit."""
