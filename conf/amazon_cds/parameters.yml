# Amazon's CDs and Vinyl (2018), downloaded unless `raw` is set.
# The 5-core file is the nearest to the paper's corpus, and larger. docs/paper.md has the citation.
source: amazon
corpus: cds
download:
  - https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/categoryFilesSmall/CDs_and_Vinyl_5.json.gz
  - https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/metaFiles2/meta_CDs_and_Vinyl.json.gz
evaluation:
  paper: cds
