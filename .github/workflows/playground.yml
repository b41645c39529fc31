# Publishes the playground on GitHub Pages, once its tests have passed.
# In the repository's settings, the source of Pages must be "GitHub Actions".
name: Playground

on:
  push:
    branches: [main]
  workflow_dispatch:

permissions:
  contents: read

concurrency:
  group: playground

jobs:
  build:
    runs-on: ubuntu-24.04
    timeout-minutes: 40
    env:
      CHROMIUM: google-chrome
    steps:
      - uses: actions/checkout@v5
      - run: rustup update stable && rustup default stable
      - run: cargo build --locked
      - run: .ci/web target/debug/trilane
      - uses: actions/upload-pages-artifact@v4
        with:
          path: target/playground

  publish:
    needs: build
    runs-on: ubuntu-24.04
    permissions:
      pages: write
      id-token: write
    environment:
      name: github-pages
      url: ${{ steps.deployment.outputs.page_url }}
    steps:
      - id: deployment
        uses: actions/deploy-pages@v4
