# Outputs are versioned as NAME/<time>/NAME, each beside the lineage.json that says what made it.
_data: ${param:data_dir}
_corpus: ${param:corpus}
_experiment: ${param:corpus}/${param:experiment}
# kedro-viz sorts by name the layers that no node joins, hence the numbers.
_raw: &raw {kedro-viz: {layer: 01_raw}}
_intermediate: &intermediate {kedro-viz: {layer: 02_intermediate}}
_primary: &primary {kedro-viz: {layer: 03_primary}}
_feature: &feature {kedro-viz: {layer: 04_feature}}
_model_input: &model_input {kedro-viz: {layer: 05_model_input}}
_models: &models {kedro-viz: {layer: 06_models}}
_model_output: &model_output {kedro-viz: {layer: 07_model_output}}
_reporting: &reporting {kedro-viz: {layer: 08_reporting}}

# Inputs, and stores that nodes add to as they work

raw_files:
  type: whyrec.datasets.RawDataset
  path: ${param:derived.raw.folder}
  generator: ${param:derived.raw.generator}
  download: ${param:derived.raw.download}
  interactions: ${param:files.interactions}
  items: ${param:files.items}
  users: ${param:files.users}
  metadata: *raw

chosen_pairs:
  type: whyrec.datasets.PairsDataset
  path: ${param:explanation.pairs}

work_cache:
  type: whyrec.datasets.HandleDataset
  kind: cache
  path: ${_data}/02_intermediate/${_corpus}/cache.sqlite

studies:
  type: whyrec.datasets.HandleDataset
  kind: file
  path: ${_data}/06_models/${_experiment}/studies.sqlite

# data_cleaning

interactions:
  type: whyrec.datasets.TableDataset
  format: large_table
  filepath: ${_data}/02_intermediate/${_corpus}/interactions.parquet
  versioned: true
  metadata: *intermediate

short_histories:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/02_intermediate/${_corpus}/short_histories.parquet
  versioned: true
  metadata: *intermediate

event_log:
  type: whyrec.datasets.TableDataset
  format: large_table
  filepath: ${_data}/02_intermediate/${_corpus}/event_log.parquet
  versioned: true
  metadata: *intermediate

served_events:
  type: whyrec.datasets.TableDataset
  format: large_table
  filepath: ${_data}/02_intermediate/${_corpus}/served_events.parquet
  versioned: true
  metadata: *intermediate

user_profiles:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/02_intermediate/${_corpus}/user_profiles.parquet
  versioned: true
  metadata: *intermediate

listings:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/02_intermediate/${_corpus}/listings.parquet
  versioned: true
  metadata: *intermediate

tips:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/02_intermediate/${_corpus}/tips.parquet
  versioned: true
  metadata: *intermediate

supplied_aspects:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/02_intermediate/${_corpus}/supplied_aspects.parquet
  versioned: true
  metadata: *intermediate

item_schema:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/02_intermediate/${_corpus}/item_schema.json
  versioned: true
  metadata: *intermediate

cleaning_report:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/02_intermediate/${_corpus}/cleaning_report.json
  versioned: true
  metadata: *intermediate

splits:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/03_primary/${_corpus}/splits.parquet
  versioned: true
  metadata: *primary

items:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/03_primary/${_corpus}/items.parquet
  versioned: true
  metadata: *primary

# feature_extraction

encoded_text:
  type: whyrec.datasets.OutputDataset
  format: encoded_text
  filepath: ${_data}/04_feature/${_corpus}/encoded_text
  versioned: true
  metadata: *feature

aspect_mentions:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/04_feature/${_corpus}/aspect_mentions.parquet
  versioned: true
  metadata: *feature

item_vectors:
  type: whyrec.datasets.OutputDataset
  format: item_vectors
  filepath: ${_data}/05_model_input/${_experiment}/item_vectors.safetensors
  versioned: true
  metadata: *model_input

aspect_matrices:
  type: whyrec.datasets.OutputDataset
  format: aspect_matrices
  filepath: ${_data}/05_model_input/${_experiment}/aspect_matrices.safetensors
  versioned: true
  metadata: *model_input

# blackbox_training

recommender:
  type: whyrec.datasets.RecommenderDataset
  filepath: ${_data}/06_models/${_experiment}/recommender.safetensors
  versioned: true
  metadata: *models

aspect_recommender:
  type: whyrec.datasets.RecommenderDataset
  filepath: ${_data}/06_models/${_experiment}/aspect_recommender.safetensors
  versioned: true
  metadata: *models

recommender_quality:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/08_reporting/${_experiment}/recommender_quality.json
  versioned: true
  metadata: *reporting

aspect_recommender_quality:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/08_reporting/${_experiment}/aspect_recommender_quality.json
  versioned: true
  metadata: *reporting

training_curve:
  type: whyrec.datasets.ChartDataset
  filepath: ${_data}/08_reporting/${_experiment}/training_curve.json
  versioned: true
  metadata: *reporting

# explanation

"explanations_{method}":
  type: whyrec.datasets.TableDataset
  format: explanations
  filepath: ${_data}/07_model_output/${_experiment}/explanations_{method}.parquet
  versioned: true
  metadata: *model_output

because:
  type: whyrec.datasets.TableDataset
  format: because
  filepath: ${_data}/07_model_output/${_experiment}/because.parquet
  versioned: true
  metadata: *model_output

# evaluation

audit:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/08_reporting/${_experiment}/audit.json
  versioned: true
  metadata: *reporting

audit_items:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/08_reporting/${_experiment}/audit_items.parquet
  versioned: true
  metadata: *reporting

metrics:
  type: whyrec.datasets.JSONDataset
  filepath: ${_data}/08_reporting/${_experiment}/metrics.json
  versioned: true
  metadata: *reporting

report:
  type: whyrec.datasets.PageDataset
  filepath: ${_data}/08_reporting/${_experiment}/report.html
  versioned: true
  metadata: *reporting

pair_scores:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/08_reporting/${_experiment}/pair_scores.parquet
  versioned: true
  metadata: *reporting

causes:
  type: whyrec.datasets.TableDataset
  filepath: ${_data}/08_reporting/${_experiment}/causes.parquet
  versioned: true
  metadata: *reporting

causes_csv:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/causes.csv
  versioned: true
  metadata: *reporting

paper_tables:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/paper_tables.md
  versioned: true
  metadata: *reporting

paper_tables_csv:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/paper_tables.csv
  versioned: true
  metadata: *reporting

paper_tables_tex:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/paper_tables.tex
  versioned: true
  metadata: *reporting

paper_corpus:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/paper_corpus.md
  versioned: true
  metadata: *reporting

paper_examples:
  type: whyrec.datasets.OutputDataset
  filepath: ${_data}/08_reporting/${_experiment}/paper_examples.md
  versioned: true
  metadata: *reporting

"{subject}_chart":
  type: whyrec.datasets.ChartDataset
  filepath: ${_data}/08_reporting/${_experiment}/{subject}_chart.json
  versioned: true
  metadata: *reporting

# tuning

"tuned_{subject}":
  type: whyrec.datasets.TunedDataset
  filepath: ${_data}/06_models/${_experiment}/tuned_{subject}.json
  versioned: true
  metadata: *models

validation_recommender:
  type: whyrec.datasets.RecommenderDataset
  filepath: ${_data}/06_models/${_experiment}/validation_recommender.safetensors
  versioned: true
  metadata: *models

"tuning_{chart}":
  type: whyrec.datasets.ChartDataset
  filepath: ${_data}/08_reporting/${_experiment}/tuning_{chart}.json
  versioned: true
  metadata: *reporting
