"""Run a query on a server on loopback, and read its rows."""

# exercise versions: >=2.6
# exercise extras: pandas
# exercise partners: pandas pyarrow db-dtypes

from exercise import extra, locked, serve, version
from google.auth.credentials import AnonymousCredentials
from google.cloud import bigquery

TABLE = {"projectId": "project", "datasetId": "data", "tableId": "scores"}
FIELDS = [{"name": "kind", "type": "STRING"}, {"name": "score", "type": "INTEGER"}]
# One reply stands for the job, its results and its table.
REPLY = {
    "jobReference": {"projectId": "project", "jobId": "1", "location": "US"},
    "configuration": {"query": {"query": "select 1", "destinationTable": TABLE}},
    "status": {"state": "DONE"},
    "jobComplete": True,
    "tableReference": TABLE,
    "schema": {"fields": FIELDS},
    "totalRows": "1",
    "rows": [{"f": [{"v": "a"}, {"v": "3"}]}],
}
place = {"api_endpoint": serve(lambda method, path, body: REPLY)}
client = bigquery.Client("project", AnonymousCredentials(), client_options=place)
assert client.get_table("project.data.scores").schema[1].name == "score"
assert [dict(row) for row in client.query("select 1").result()] == [{"kind": "a", "score": 3}]

has_types = locked("db-dtypes") or version("google-cloud-bigquery") < (3,)
if extra("pandas") or (locked("pandas") and locked("pyarrow") and has_types):
    frame = client.query("select 1").to_dataframe(create_bqstorage_client=False)
    assert frame["score"].tolist() == [3]
