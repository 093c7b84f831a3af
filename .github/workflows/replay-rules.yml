name: Replay rules

on:
  schedule:
    - cron: "41 3 * * 6"
  workflow_dispatch:

permissions:
  contents: read

jobs:
  replay:
    runs-on: ubuntu-24.04
    timeout-minutes: 180
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6]
    steps:
      - name: Make room for CUDA wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install --quiet .
      - name: Replay this shard's rules
        shell: bash
        env:
          # Rules seldom share a torch, and each one is gigabytes.
          LOCKGEN_CACHE_GB: "4"
          SHARD: ${{ strategy.job-index }}
          SHARDS: ${{ strategy.job-total }}
        run: |
          ids=$(lockgen rules list --json | jq -r '.[] | select(.reproduce) | .id')
          mapfile -t rules <<< "$ids"
          status=0
          for ((n = SHARD; n < ${#rules[@]}; n += SHARDS)); do
            lockgen rules test "${rules[n]}" || status=1
          done
          exit "$status"
