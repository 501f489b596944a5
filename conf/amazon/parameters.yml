# Any Amazon category. `raw` holds one reviews or ratings file and one meta_* file.
source: amazon
generator:
  kind: null
