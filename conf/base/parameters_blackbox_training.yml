training:                 # A null takes the recipe's value. The reference shows the default recipe's.
  recipe: default         # default or paper
  standardise: null       # scale the inputs before training
  components: null        # principal axes to train in; 0 keeps every column
  similarity_start: null  # start the network as a similarity of user and item
  optimiser: null         # adamw or sgd
  learning_rate: null     # the optimiser's
  weight_decay: null      # the optimiser's
  negatives: null         # for each positive
  popularity_power: null  # negatives are drawn by popularity to this power; 0 is uniform
  user_items: null        # in a positive's user vector: all, others or earlier
  half_life: null         # items back in time at which the weight halves; 0 is a plain mean
  batch_size: null        # positives in a step, each with its negatives
  epochs: null            # the most; the best on validation is kept
  patience: null          # epochs without progress before training stops
  stop_on: null           # validation ndcg, or the objective that also weighs new items
  refit: null             # train again on train and validation, for the chosen epochs

recommender:
  model: network          # network, ease, als, neighbours, or your own as module:name
  ease:
    ridge: null           # null is chosen on validation
    half_life: null       # items back in time at which the weight halves; 0 is none, null is chosen
    max_items: 15000      # past this, EASE is refused as a model and replaced as a control
  als:
    factors: 64           # the length of an item's vector
    regularization: 10.0  # the ridge on the factors
    alpha: 4.0            # the weight of an interaction, where any other cell has 1
    iterations: 15        # passes over users and items
  neighbours:
    half_life: null       # as EASE's
  scorer: null            # or your score(user_vectors, item_vectors), as module:name
  ranker: null            # or your score(user_id, items)
