# Yelp with no text. `raw` holds the business, review and tip files.
source: yelp
experiment: tabular
features:
  text: false
generator:
  kind: null
evaluation:
  paper: yelp_tabular
