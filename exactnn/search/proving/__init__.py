"""Building the certificates that exactnn/certificates/networks checks."""
