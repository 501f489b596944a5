# Generated places to eat, in Yelp's raw form, with planted causes of every kind.
source: yelp
generator:
  kind: venues
