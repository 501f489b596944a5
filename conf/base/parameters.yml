# Every parameter is listed in these files with its default. See docs/configuration.md.
source: amazon          # amazon, yelp or tables
raw: null               # the folder of raw files; null uses `download`, or else `generator`
corpus: null            # names the outputs; null takes the raw folder's name
experiment: main        # experiments of a corpus share its cleaned tables and encoded text
data_dir: data          # a local or mounted folder
preset: null            # or paper or paper_gumbel_2, under whatever else you set. See docs/paper.md.
protocol: null          # shop keeps everyone; paper drops rare users and items. null: shop for tables
seed: 0                 # of ties in the split, training, the lists, the sample of users and the searches
top_k: 5                # K, the length of the list that counts as recommended
candidates: null        # catalogue, or sampled (held-out items and negatives); null: by the protocol
sampled_negatives: 100  # random items in a sampled list, beside the held-out ones
context: {}             # `query.context` for your own recommender, such as {month: 12}
exclude_seen: null      # false if the system offers users their own items again; null: as it declares
use_tuned: false        # train and explain with what the tuning pipeline found
device: auto            # auto, cpu or cuda

compute:                # speed and memory only: changing these makes nothing stale
  memory_mb: 512        # the budget of one batch, and of each cache in memory
  workers: 0            # above 0: a local Dask cluster of that size
  scheduler: null       # or an existing cluster's address; its workers must see data_dir
