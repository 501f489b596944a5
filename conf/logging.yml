# Quiet: whyrec prints its own progress and errors. Set kedro's level to INFO to see every load and save.
version: 1
disable_existing_loggers: false
handlers:
  console:
    class: logging.StreamHandler
loggers:
  kedro:
    level: CRITICAL
root:
  level: WARNING
  handlers: [console]
