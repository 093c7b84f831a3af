- id: lockgen-check
  name: lockgen check
  description: Audit pins against known-bad combinations, GPU fit and wheels for a target.
  entry: lockgen check
  language: python
  files: (^|/)((requirements|constraints)[^/]*\.txt|(uv|poetry|pdm)\.lock|pylock(\.[^/]+)?\.toml)$
  exclude: ^lockfiles/
  require_serial: true
