explanation:
  max_users: 100          # a seeded sample, or all
  pairs: null             # or a table of user_id and item_id, which every method explains in full
  methods: [traits, minimal, minimal_removals, greedy, counter_text, genetic, gumbel, counter,
            random, history, leave_one_out, random_history, custom]
  stability:
    seeds: 10             # 0 leaves stability out
    pairs: 10

  traits:
    budget: null          # edited items scored a pair; null is 300, and 2 for each trait
    alternatives: 2       # other sets of the same size

  minimal:
    budget: 400           # edited items scored a pair
    exhaustive_words: 7   # on items this short, every smaller set of removals is encoded
    width: 2              # edits tried for real at each step
    replace_above: 4      # replacements are tried where removals fail or need more edits than this
    shortlist: 4          # words that get replacements at first
    alternatives: 0       # further, different explanations

  minimal_removals:       # minimal, with no edit but the removal of words
    budget: 400
    exhaustive_words: 7
    width: 2
    replace_above: 4
    shortlist: 4
    alternatives: 0

  greedy:
    budget: 400           # items scored a pair, where the recommender offers no vectors

  counter_text:
    alpha: 0.2
    hinge_weight: 100     # lambda
    hinge_on: score       # or logit, the score before the sigmoid
    gamma: 0.7
    threshold: 0.3        # words under this weight are removed
    learning_rate: 0.01
    steps: 1000
    patience: 100         # steps without progress before a pair stops; 0 runs every step
    start: original       # or random weights, as CountER's code starts

  genetic:
    population: 200
    alpha: 1.0
    score_weight: 10      # lambda
    beta: 10
    gene_on: 0.9
    crossover: 0.99
    mutation: 0.1
    mutated_population: 0.5
    mutated_genes: 0.1
    good_fitness: 1.0     # above this, stop after `generations`
    generations: 10
    max_generations: 50

  gumbel:
    max_users: 20         # of the users above, or all
    alpha: 0.2
    hinge_weight: 100
    hinge_on: logit       # or score, as the paper has it
    temperature: 2.0
    beta: 1000
    gamma: 1.0
    original_logit: 3.0
    learning_rate: 0.5
    number_learning_rate: 0.01
    steps: 200
    patience: 0
    shortlist: 4          # words that get candidates at first; 0 is the paper's way, every word
    max_shortlist: 16     # the shortlist doubles up to this on failure
    matrix: narrow        # or whole, Eq. 7 as printed: a word may take any word's candidate
    min_shift: 0.1        # numbers shifted by fewer standard deviations are left alone

  counter:
    alpha: 0.2
    hinge_weight: 100
    hinge_on: score
    gamma: 1.0
    threshold: 0.1        # aspects lowered by less are left alone
    learning_rate: 0.01
    steps: 1000
    patience: 50
    start: original       # or random, as CountER's code starts
    retry: true           # after a failure, descend again from every aspect at its lowest

  random:
    budget: 200           # items scored a pair, where the recommender offers no vectors

  history:
    budget: null          # queries a pair; null is 300, and 6 for each item of the history
    alternatives: 0       # further, different explanations
    additions: 30         # items tried as additions for a why-not; 0 tries none
    prefer: removals      # or additions: what a why-not tries first, unless one removal is enough

  leave_one_out:
    budget: null          # queries a pair; null is enough to remove all items but one

  random_history:
    budget: null

  custom:
    explainer: null       # module:function. See docs/your-own.md.
    options: {}           # its keyword arguments
    explainers: {}        # any number more, as name: module:function

constraints:              # kept by every method. See docs/constraints.md.
  locked_fields: []
  locked_words: []
  locked_items: []        # ids that may not be removed from a history
  allowed_values: {}
  numbers: {}
  max_size: null
  kinds: null
  insert_words: []
  allow_names: false
  nouns_only: false
  typical_attributes: false
