"""Live figures in the site's reading pages.

`canvas`, `host` and `links` run in the browser's Python. `markup` and `bundle` run when the site is built. The page's
own scripts are in ../static/figures.
"""
