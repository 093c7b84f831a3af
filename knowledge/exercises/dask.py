"""Compute task graphs, arrays and tables."""

# exercise versions: >=2021.1
# exercise extras: dataframe
# exercise partners: numpy pandas pyarrow distributed

import dask
import dask.bag
from exercise import extra, locked, requested, version

assert dask.delayed(sum)([dask.delayed(abs)(-n) for n in range(4)]).compute() == 6
assert dask.bag.from_sequence(range(4)).map(abs).sum().compute(scheduler="threads") == 6

if locked("numpy"):
    import dask.array
    import numpy

    array = dask.array.from_array(numpy.arange(16.0).reshape(4, 4), chunks=2)
    assert (array + array.T).mean(axis=0).sum().compute() == 60
    assert (array @ dask.array.ones((4, 4), chunks=2))[0, 0].compute() == 6

# Later releases need more than pandas for tables, which only the extra promises.
has_arrow = version("dask") < (2024, 2) or locked("pyarrow")
has_planner = not (2024, 3) <= version("dask") < (2025,) or locked("dask-expr")
if extra("dataframe") or extra("complete") or (locked("pandas") and has_arrow and has_planner):
    import dask.dataframe
    import pandas

    frame = pandas.DataFrame({"kind": list("ababab"), "value": range(6)})
    frame.to_csv("table.csv", index=False)
    table = dask.dataframe.read_csv("table.csv").repartition(npartitions=2)
    assert table.groupby("kind")["value"].sum().compute().to_dict() == {"a": 6, "b": 9}
    assert len(table.merge(dask.dataframe.from_pandas(frame, npartitions=2), on="kind")) == 18
    assert table[table["kind"].str.upper() == "A"]["value"].mean().compute() == 2
    if locked("pyarrow"):
        table.to_parquet("table", engine="pyarrow")
        assert dask.dataframe.read_parquet("table", engine="pyarrow")["value"].sum().compute() == 15

if extra("distributed") or extra("complete") or requested("distributed"):
    from dask.distributed import Client, LocalCluster

    # With a host given, it does not look for the machine's outside address.
    place = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0"}
    cluster = LocalCluster(n_workers=1, processes=False, scheduler_port=0, **place)
    with cluster, Client(cluster) as client:
        assert client.submit(sum, client.map(abs, [-1, -2])).result() == 3
