"""Build a graph."""

import dgl

assert dgl.graph(([0, 1], [1, 2])).num_edges() == 2
