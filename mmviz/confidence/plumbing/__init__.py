"""What connects the mathematics to its callers. There are no formulas here.

- `inputs` checks what users pass in.
- `learner` feeds rounds to any method, and `overrides` tells it which parts of a method a user has replaced.
- `own_settings` reads a user's settings for the tables of results.
- `saved` pickles what an agent has learnt, and `moved` lets older pickles find their classes.
"""
