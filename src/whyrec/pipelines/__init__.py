"""Kedro's pipelines, a folder each.

A `pipeline.py` declares in `LINEAGE` what each node's outputs record. Raise a node's revision there
whenever a change of code changes what the node gives. That makes its stored outputs stale.
"""
