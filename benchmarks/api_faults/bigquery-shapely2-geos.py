"""Describe a table, with no client and no network."""

from google.cloud import bigquery

assert bigquery.Table("project.dataset.examples").table_id == "examples"
