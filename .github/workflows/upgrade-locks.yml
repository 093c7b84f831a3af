name: Upgrade locks

on:
  schedule:
    - cron: "23 4 * * 1"
  workflow_dispatch:

permissions: {}

concurrency: upgrade-locks

jobs:
  # Runs new third-party code, so it can write nothing.
  prepare:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        # A runner each, since every lock has its own torch and CUDA wheels.
        lock: [colab-t4, databricks-ml-19, sagemaker-a10g, sagemaker-v100, vertex-l4, vertex-t4]
    steps:
      - name: Make room for CUDA wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: ./
        with:
          mode: prepare
          lock-dirs: lockfiles/${{ matrix.lock }}
          proposal: ${{ runner.temp }}/${{ matrix.lock }}.json
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: proposal-${{ matrix.lock }}
          path: ${{ runner.temp }}/${{ matrix.lock }}.json
          overwrite: true
          retention-days: 7

  # Holds the token. One failing lock does not keep the others from their pull requests.
  publish:
    needs: prepare
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v8
        with:
          pattern: proposal-*
          # Outside the checkout, where an artifact could replace the action itself.
          path: ${{ runner.temp }}/proposals
      - uses: ./
        with:
          mode: publish
          proposal: ${{ runner.temp }}/proposals
          token: ${{ github.token }}
