# Your own tables. `raw` holds interactions.* and items.*, as CSV, JSON lines or Parquet.
source: tables
generator:
  kind: null
