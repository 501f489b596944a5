# Quiet: whyrec prints its own progress and errors. Set kedro's level to INFO to see every load and save.
version: 1
disable_existing_loggers: false
handlers:
  console:
    class: logging.StreamHandler
loggers:
  kedro:
    level: CRITICAL
  kedro_viz:
    level: ERROR    # it warns at each partial run, and outside a checkout
  whyrec.pipelines:
    level: INFO     # for nodes of your own
root:
  level: WARNING
  handlers: [console]
