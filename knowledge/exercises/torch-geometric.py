"""Batch small graphs and pass them through graph layers."""

# exercise versions: >=2.3
# exercise needs: torch

import torch
from torch_geometric import nn, transforms, utils
from torch_geometric.data import Data, InMemoryDataset
from torch_geometric.loader import DataLoader

torch.manual_seed(0)
graph = Data(x=torch.rand(3, 4), edge_index=torch.tensor([[0, 1], [1, 2]]))
graph = transforms.ToUndirected()(graph)
assert utils.degree(graph.edge_index[0]).tolist() == [1, 2, 1]
assert InMemoryDataset.collate([graph, graph])[1]["x"].tolist() == [0, 3, 6]
batch = next(iter(DataLoader([graph, graph], batch_size=2)))
for kind in (nn.GCNConv, nn.GATConv, nn.SAGEConv):
    pooled = nn.global_mean_pool(kind(4, 2)(batch.x, batch.edge_index), batch.batch)
    assert pooled.shape == (2, 2)
    pooled.sum().backward()
