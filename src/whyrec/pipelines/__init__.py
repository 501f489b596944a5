"""Kedro's pipelines, a folder each.

A `pipeline.py` gives each node's revision in `REVISIONS`. Raising one makes that node's stored
outputs stale, so raise it whenever a change of code changes what the node gives.
"""
