"""Build a graph of two nodes."""

from torch_geometric.data import Data

assert Data(num_nodes=2).num_nodes == 2
