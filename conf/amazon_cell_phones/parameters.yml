# Amazon's Cell Phones and Accessories (2018), downloaded unless `raw` is set.
# The 5-core file is the nearest to the paper's corpus, and larger. docs/paper.md has the citation.
source: amazon
corpus: cell_phones
download:
  - https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/categoryFilesSmall/Cell_Phones_and_Accessories_5.json.gz
  - https://mcauleylab.ucsd.edu/public_datasets/data/amazon_v2/metaFiles2/meta_Cell_Phones_and_Accessories.json.gz
evaluation:
  paper: cell_phones
