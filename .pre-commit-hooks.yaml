- id: derive-check
  name: derive check
  description: Check the mathematics in notes.
  entry: derive check
  language: python
  require_serial: true
  files: (?i)\.(md|markdown|mdx|qmd|rmd|tex|ltx|rnw|rst|ipynb)$
