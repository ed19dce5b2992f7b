"""Plumbing that the method folders share. It imports none of them."""
