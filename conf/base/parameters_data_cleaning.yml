download: []            # addresses to fetch into data_dir/01_raw/<corpus> when absent

generator:
  kind: shop            # shop, venues, or null to require `raw`
  users: 240
  items: 300
  reviews: null         # null is 20 a user
  tips: null            # null is 4 an item (venues only)
  review_words: 0       # filler words added to each review, to make large files
  seed: 0

columns:                # the `tables` source: your header for each of our columns
  user_id: user_id
  item_id: item_id
  timestamp: timestamp
  rating: rating
  text: text
  split: split
  title: title
  description: description
  kinds: {}             # item column: text, category, number or ignore
  decimal: null         # point or comma; needed only where the values don't show it
  date_order: null      # day_first or month_first; likewise

cleaning:
  min_user_rows: 5
  min_item_rows: 10
  until_stable: false       # repeat the filter until it drops nothing
  drop_mixed_words: true    # words of digits and letters, which are also model numbers
  skip_broken_lines: false  # skip and count lines that cannot be read

split:
  min_history: 15       # users need more items than this to be trained on
  held_out: 5           # the last items are test, and as many before them validation
