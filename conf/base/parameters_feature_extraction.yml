encoder:
  model: google-bert/bert-base-uncased  # a Hugging Face name, or a folder
  precision: auto       # bfloat16 where that is faster, else float32. Or either by name, or int8
  language_model: auto  # proposes replacements: the encoder's own head or else BERT's. Or a name, a folder or null

features:
  text: true            # the text fields, through the encoder
  tabular: true         # categories, hours and numbers
  brand: false          # Amazon's brand, as a category
  price: false          # Amazon's price, as a number
  min_value_count: 5    # rarer values of a category share one column
  min_scale: 0.25       # the least divisor in standardising, so that no rare flag dominates

aspects:
  max_aspects: 500      # the most that are kept, commonest first
  min_mentions: 5       # rarer aspects are dropped
  rating_scale: 5       # N in the paper's Eq. 1
