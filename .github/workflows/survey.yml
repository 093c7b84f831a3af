name: Survey

on:
  schedule:
    - cron: "17 2 1 * *"
  workflow_dispatch:

permissions: {}

concurrency: survey

jobs:
  # Runs third-party code, so it can write nothing.
  survey:
    runs-on: ubuntu-24.04
    timeout-minutes: 350
    permissions:
      contents: read
    strategy:
      fail-fast: false
      matrix:
        shard: [1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]
    steps:
      - name: Make room for CUDA wheels
        run: sudo rm -rf /usr/local/lib/android /usr/share/dotnet
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/setup-python@v7
        with:
          python-version: "3.12"
      - run: python -m pip install --quiet --editable .
      - name: Survey this shard's packages
        env:
          SHARD: ${{ matrix.shard }}/${{ strategy.job-total }}
        # A package that does not finish in time keeps the rules that it had.
        run: >-
          timeout 330m lockgen rules survey --shard "$SHARD" --output knowledge/rules
          --leave-out benchmarks/control.txt --minutes-each 40
      - name: Save the changes
        if: ${{ !cancelled() }}
        run: |
          git add --all knowledge/rules
          git diff --cached --no-renames > "$RUNNER_TEMP/rules.patch"
      - uses: actions/upload-artifact@v7
        if: ${{ !cancelled() }}
        with:
          name: rules-${{ matrix.shard }}
          path: ${{ runner.temp }}/rules.patch
          retention-days: 7

  # Holds the token, and takes nothing from the shards but surveyed rules.
  propose:
    needs: survey
    if: ${{ !cancelled() }}
    runs-on: ubuntu-24.04
    permissions:
      contents: write
      pull-requests: write
    steps:
      - uses: actions/checkout@v7
      - uses: actions/download-artifact@v8
        with:
          pattern: rules-*
          path: ${{ runner.temp }}/patches
      - name: Open or update the pull request
        env:
          GH_TOKEN: ${{ github.token }}
        run: |
          find "$RUNNER_TEMP/patches" -name rules.patch -size +0 -print0 |
            xargs -0 -r -n 1 git apply --index --include='knowledge/rules/survey-*/rule.toml'
          if git diff --cached --quiet; then exit 0; fi
          git -c user.name=lockgen -c user.email=lockgen@example.invalid \
            commit --quiet --message "Update the surveyed rules"
          git push --force origin HEAD:refs/heads/lockgen/survey
          if [ -z "$(gh pr list --head lockgen/survey --json number --jq '.[].number')" ]; then
            gh pr create --head lockgen/survey --title "Update the surveyed rules" \
              --body "Found by lockgen rules survey. Each rule says which releases were run."
          fi
