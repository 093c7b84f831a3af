"""Build, analyse, convert and save a graph."""

# exercise versions: >=2.4
# exercise partners: numpy scipy pandas matplotlib

import os

import networkx as nx
from exercise import locked, requested
from networkx.algorithms.community import greedy_modularity_communities

os.environ["MPLBACKEND"] = "Agg"

graph = nx.Graph(list(nx.karate_club_graph().edges))
assert nx.shortest_path_length(graph, 0, 33) == 2
assert nx.number_connected_components(graph) == 1
assert nx.betweenness_centrality(graph)[0] > 0.4
assert len(greedy_modularity_communities(graph)) > 1
assert list(nx.topological_sort(nx.DiGraph([(1, 2), (0, 1)]))) == [0, 1, 2]

# Most locks have networkx for another package's sake, which uses little more than the above.
if requested("networkx"):
    nx.write_graphml(graph, "graph.graphml")
    assert nx.read_graphml("graph.graphml").number_of_edges() == 78
    if locked("numpy"):
        assert nx.to_numpy_array(graph).sum() == 156
    if locked("scipy"):
        assert nx.adjacency_matrix(graph).sum() == 156
        assert nx.pagerank(graph)[33] > 0.09
    if locked("pandas"):
        assert len(nx.from_pandas_edgelist(nx.to_pandas_edgelist(graph))) == 34
    if requested("matplotlib"):
        import matplotlib.pyplot as plt

        nx.draw(graph, nx.spring_layout(graph, seed=0), with_labels=True)
        plt.savefig("graph.png")
