# Every parameter of release 0.1.0, at its default.
source: amazon
raw: null
corpus: null
experiment: main
data_dir: data
seed: 0
top_k: 5
candidates: sampled
sampled_negatives: 100
use_tuned: false
device: auto
compute: {memory_mb: 512, workers: 0, scheduler: null}
training: {recipe: default, standardise: null, components: null, similarity_start: null, optimiser: null,
  learning_rate: null, weight_decay: null, negatives: null, popularity_power: null, user_items: null,
  half_life: null, batch_size: null, epochs: null, patience: null, stop_on: null, refit: null}
recommender: {scorer: null, ranker: null}
download: []
generator: {kind: shop, users: 240, items: 300, reviews: null, tips: null, review_words: 0, seed: 0}
columns:
  user_id: user_id
  item_id: item_id
  timestamp: timestamp
  rating: rating
  text: text
  split: split
  title: title
  description: description
  kinds: {}
  decimal: null
  date_order: null
cleaning: {min_user_rows: 5, min_item_rows: 10, until_stable: false, drop_mixed_words: true, skip_broken_lines: false}
split: {min_history: 15, held_out: 5}
evaluation: {by_meaning: false, resamples: 1000, report_users: 100, paper: null}
explanation:
  max_users: 100
  pairs: null
  methods: [minimal, counter_text, genetic, gumbel, counter, random, custom]
  stability: {seeds: 10, pairs: 10}
  minimal: {budget: 400, exhaustive_words: 7, width: 2, replace_above: 4, shortlist: 4, alternatives: 0}
  counter_text: {alpha: 0.2, hinge_weight: 100, hinge_on: score, gamma: 0.7, threshold: 0.3, learning_rate: 0.01,
    steps: 1000, patience: 100}
  genetic: {population: 200, alpha: 1.0, score_weight: 10, beta: 10, gene_on: 0.9, crossover: 0.99, mutation: 0.1,
    mutated_population: 0.5, mutated_genes: 0.1, good_fitness: 1.0, generations: 10, max_generations: 50}
  gumbel: {max_users: 20, alpha: 0.2, hinge_weight: 100, hinge_on: logit, temperature: 2.0, beta: 1000,
    gamma: 1.0, original_logit: 3.0, learning_rate: 0.5, number_learning_rate: 0.01, steps: 200, patience: 0,
    shortlist: 4, max_shortlist: 16}
  counter: {alpha: 0.2, hinge_weight: 100, hinge_on: score, gamma: 1.0, threshold: 0.1, learning_rate: 0.01,
    steps: 1000, patience: 50}
  random: {budget: 200}
  custom:
    explainer: null
    options: {}
constraints:
  locked_fields: []
  locked_words: []
  allowed_values: {}
  numbers: {}
  max_size: null
  kinds: null
  insert_words: []
  allow_names: false
  nouns_only: false
  typical_attributes: false
encoder: {model: google-bert/bert-base-uncased, precision: float32}
features: {text: true, tabular: true, brand: false, price: false, min_value_count: 5, min_scale: 0.25}
aspects: {max_aspects: 500, min_mentions: 5, rating_scale: 5}
tuning: {trials: 10, max_users: 20, size_discount: 0.9}
