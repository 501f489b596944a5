# Yelp with all features. `raw` holds the business, review and tip files.
source: yelp
generator:
  kind: null
evaluation:
  paper: yelp
