"""Checking proofs about networks. docs/reference/network-certificates.md specifies them."""
