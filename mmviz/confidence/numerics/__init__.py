"""How the sets are computed quickly and accurately. Nothing here changes what a set is.

- `dual` finds CMM's exact bounds. Read it first.
- `spectra` factorises the features, and `forecasts` runs ridge regression over a block of rounds.
- `intersect` finds points that several ellipsoids share, and `outline` traces a set in a plane.
- `short_cuts` spares CMM a factorisation in most rounds of a live run.
- `arrays` has products of matrices and vectors for batches of runs.
"""
