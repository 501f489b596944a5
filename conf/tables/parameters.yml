# Your own tables. `raw` holds interactions.* and items.*, or the files that `files` names.
source: tables
generator:
  kind: null
