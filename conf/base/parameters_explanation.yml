explanation:
  max_users: 100          # a seeded sample, or all
  pairs: null             # or a table of user_id and item_id, which every method explains in full
  methods:                # those that run; any other writes an empty table
    [traits, minimal, minimal_removals, greedy, counter_text, genetic, gumbel, counter, random,
     history, leave_one_out, random_history, profile, context, stages, custom]
  stability:
    seeds: 10             # 0 leaves stability out
    pairs: 10             # explained again with each seed

  because:
    template: Because you {deed}  # also {cause}, {cause_id}, {item} and {item_id}
    private_items: []     # ids that no line may name
    private_labels: []    # categories or labels whose items no line may name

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
    budget: 400           # as for minimal
    exhaustive_words: 7   # as for minimal
    width: 2              # as for minimal
    replace_above: 4      # as for minimal
    shortlist: 4          # as for minimal
    alternatives: 0       # as for minimal

  greedy:
    budget: 400           # items scored a pair, where the recommender offers no vectors

  counter_text:
    alpha: 0.2            # how far below the margin the hinge pushes the score
    hinge_weight: 100     # lambda
    hinge_on: score       # or logit, the score before the sigmoid
    gamma: 0.7            # the weight of the L1 term
    threshold: 0.3        # words under this weight are removed
    learning_rate: 0.01   # of the descent
    steps: 1000           # the most
    patience: 100         # steps without progress before a pair stops; 0 runs every step
    start: original       # or random weights, as CountER's code starts

  genetic:
    population: 200       # chromosomes in a generation
    alpha: 1.0            # keeps Eq. 4's divisor above 0
    score_weight: 10      # lambda
    beta: 10              # the reward for keeping words, once the margin is crossed
    gene_on: 0.9          # the chance that a word is kept, in the first generation
    crossover: 0.99       # the chance that two parents are crossed
    mutation: 0.1         # the chance that a chromosome mutates
    mutated_population: 0.5  # the largest share of chromosomes that mutate
    mutated_genes: 0.1    # the largest share of a mutant's genes that flip
    good_fitness: 1.0     # above this, stop after `generations`
    generations: 10       # the fewest, unless one edit is enough
    max_generations: 50   # the most

  gumbel:
    max_users: 20         # of the users above, or all
    alpha: 0.2            # how far below the margin the hinge pushes the score
    hinge_weight: 100     # lambda
    hinge_on: logit       # or score, as the paper has it
    temperature: 2.0      # T in Eq. 5; a lower one gives harder samples
    beta: 1000            # the weight of the language model's term
    gamma: 1.0            # the weight of the L1 term
    original_logit: 3.0   # where the unchanged choice starts; its candidates start at 0
    learning_rate: 0.5    # of the logits
    number_learning_rate: 0.01  # of the numbers' shifts
    steps: 200                  # the most
    patience: 0           # steps without progress before a pair stops; 0 runs every step
    shortlist: 4          # words that get candidates at first; 0 is the paper's way, every word
    max_shortlist: 16     # the shortlist doubles up to this on failure
    matrix: narrow        # or whole, Eq. 7 as printed: a word may take any word's candidate
    min_shift: 0.1        # numbers shifted by fewer standard deviations are left alone

  counter:
    alpha: 0.2            # how far below the margin the hinge pushes the score
    hinge_weight: 100     # lambda
    hinge_on: score       # or logit, the score before the sigmoid
    gamma: 1.0            # the weight of the L1 term
    threshold: 0.1        # aspects lowered by less are left alone
    learning_rate: 0.01   # of the descent
    steps: 1000           # the most
    patience: 50          # steps without progress before a pair stops; 0 runs every step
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
    budget: null          # as for leave_one_out

  profile:                # needs `files.users`
    budget: 600           # queries a pair, once each value was tried alone

  context:                # needs `context`
    budget: 600           # likewise

  stages:                 # needs a recommender that is a whyrec.Stages
    budget: 300           # requests a pair, once each stage was tried alone

  custom:
    explainer: null       # module:function. See docs/your-own.md.
    options: {}           # its keyword arguments
    explainers: {}        # any number more, as name: module:function

constraints:              # kept by every method. See docs/constraints.md.
  locked_fields: []       # fields that no edit may touch
  locked_words: []        # words that are never removed, replaced or added
  locked_items: []        # ids that may not be removed from a history
  allowed_values: {}      # field: the values that it may take
  numbers: {}             # field: its min, max, direction and max_shift
  max_size: null          # the most causes in one explanation
  kinds: null             # the kinds of edit allowed; null is all that suit the recommender
  insert_words: []        # true words that may be added
  allow_names: false      # advice may bring in a brand or proper name
  nouns_only: false       # only nouns are removed or replaced
  typical_attributes: false  # offer only attributes that such items often state
