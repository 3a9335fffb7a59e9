"""Writing a certificate as a theorem that plain Lean 4 checks. Nothing here needs to be trusted."""
