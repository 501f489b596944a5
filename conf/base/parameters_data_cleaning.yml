download: []            # addresses to fetch into data_dir/01_raw/<corpus> when absent

generator:
  kind: shop            # shop, venues, or null to require `raw`
  users: 240            # how many to generate
  items: 300            # how many to generate
  reviews: null         # null is 20 a user
  tips: null            # null is 4 an item (venues only)
  review_words: 0       # filler words added to each review, to make large files
  seed: 0               # of the generated files

files:                  # from `encoding` to `records`, one value or {interactions:, items:, users:}
  interactions: null    # the `tables` source: a file in `raw`; null finds interactions.* and items.*
  items: null           # null, where `interactions` is named, takes the items from its lines
  users: null           # a row a user, whose other columns are `query.profile`; for any source
  encoding: utf-8       # of text files, by Python's name; it is never guessed
  separator: null       # between cells; null takes a comma, tab, ;, | or :: from the header
  header: null          # its line number; for a file without one, a list of names, or false
  quotes: null          # double (as null), backslash or none
  sheet: null           # of a workbook; null is the first
  records: null         # the column whose lists of records each hold a row, such as line_items
  item_separator: null  # between the ids, where the item's cell lists several
  wide: null            # for a column an item, what the cells hold: rating, quantity or item_id
  properties: null      # for items with a row a property: the headers of its name and its value

columns:                # the `tables` source: your header for each of our columns, or null for none
  user_id: user_id      # who chose the item
  item_id: item_id      # what they chose
  catalogue_id: null    # the item id's header in the items file, if it differs
  profile_id: null      # the user id's header in the users file, if it differs
  timestamp: timestamp  # when; without it, the row order stands for time
  rating: rating        # a number; under the scale's middle, the item is seen but not liked
  rating_scale: null    # its two ends, such as [1, 5]; null takes the usual scale that fits
  quantity: quantity    # how many; a negative one is a return. This value also finds Qty
  event: event          # what happened, such as view, purchase or refund. It also finds event_type
  text: text            # the review
  split: split          # train, validation or test, in place of our split
  title: title          # the name that people see
  description: description  # more of the item's text
  kinds: {}             # item column: text, category, labels, number or ignore
  unlisted: null        # other item columns: ignore, infer (as init does), or null (number or category)
  label_separators: {}  # labels column: what stands between its labels; else the first of | ; ,
  decimal: null         # point or comma; needed only where the values don't show it
  date_order: null      # day_first or month_first; likewise
  date_format: null     # iso, epoch, spreadsheet, or a pattern such as "%d/%m/%y %H:%M"
  missing_ids: []       # user ids that stand for none, such as Guest
  missing_item_ids: null  # likewise item ids; null takes those of missing_ids that are no numbers
  loose_ids: false      # match item ids that differ by case, leading zeros or a final .0

cleaning:
  min_user_rows: 5          # users with fewer items are not measured; the paper's protocol drops them
  min_item_rows: 10         # likewise items with fewer users
  until_stable: false       # repeat the filter until it drops nothing
  drop_mixed_words: true    # words of digits and letters, which are also model numbers
  skip_broken_lines: false  # skip and count lines that cannot be read
  at_least: {}              # column: the least value of the rows to keep, such as {rating: 4}
  keep: {}                  # column: the values of the rows to keep, such as {event_type: [purchase]}
  as_typed: []              # text columns of the items that are not cleaned

split:
  min_history: 15       # users need more items than this to be measured
  held_out: 5           # the last items are test, and as many before them validation
