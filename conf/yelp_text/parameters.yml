# Yelp with tips only. `raw` holds the business, review and tip files.
source: yelp
experiment: text
features:
  tabular: false
generator:
  kind: null
evaluation:
  paper: yelp_text
