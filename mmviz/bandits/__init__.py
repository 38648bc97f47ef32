"""Policies, the problems they play, and experiments on them.

Start with `policies` (the rules for choosing), `problems` (what they play) and `simulator` (the loop that joins the
two). A policy maximises one of the `scores` over a set of `actions`. `runs`, `parts` and `seeding` are plumbing, which
keeps the repeats of a user's own policy independent and reproducible.
"""
