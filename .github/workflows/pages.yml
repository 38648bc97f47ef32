# Publishes the course, WITH the solutions to its exercises. To leave them out, see the step that runs `mmviz site`.
# In the repository's settings, set the source of Pages to "GitHub Actions".
name: Publish the course
on:
  push:
    branches: [main]
  workflow_dispatch:
permissions:
  contents: read
concurrency:
  group: pages
jobs:
  build:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v7
      - uses: actions/setup-python@v7
        with:
          python-version: "3.13"
      - run: pip install ".[site]"
      # Write --no-solutions here to leave the solutions out. Whoever can read the repository still finds them in it.
      - run: mmviz site public --solutions
      - uses: actions/upload-pages-artifact@v5
        with:
          path: public
  deploy:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v5
