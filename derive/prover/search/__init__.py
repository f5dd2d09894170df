"""Finds certificates for polynomial identities. Never trusted: the kernel checks what it finds."""
