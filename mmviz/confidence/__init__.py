"""Confidence sets for linear bandits: the numbers, with no plotting.

Start with `reference`, which has the paper's formulas in plain NumPy and needs none of the other files. Then follow
`CMM.fit` through the four files that compute the same numbers for the library:

1. `summary` reduces the rounds to O(d²) numbers.
2. `mixtures` turns those into the radius R_MM.
3. `methods` has CMM, AMM and OFUL, which make a set from the radius.
4. `double_ellipsoid` is CMM's set. `sets` has the ellipsoid of AMM and OFUL, and what every set can be asked.

The other files at this level extend them: `kernels`; `combined`, with its `damped` bets; `bernstein`; and `own`, with
the `Ellipsoid` for a method of your own. `unchecked` is how the rest of mmviz questions a batch of sets.

You can skip the two folders. `numerics` makes the formulas quick and accurate, and `plumbing` checks inputs, feeds
rounds to methods and saves agents.
"""

import lazy_loader

from mmviz.confidence.plumbing.moved import register_old_names

register_old_names()

# For `mv.reference`, which the top level looks up here.
__getattr__ = lazy_loader.attach(__name__, ["reference"])[0]
