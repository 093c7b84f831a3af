"""Workload: a perceptron in plain torch."""

from typing import Any, Callable, Iterable, List

from lockgen.smoke.results import Json, say
from lockgen.smoke.run import BATCH, ROWS, SEED, STEPS, Run, check_learning, expect, locked


def points() -> Any:
    import torch

    torch.manual_seed(SEED)
    labels = torch.arange(ROWS) % 2
    features = torch.randn(ROWS, 8) + (2.0 * labels - 1).unsqueeze(1)
    return torch.utils.data.TensorDataset(features, labels)


def perceptron() -> Any:
    from torch import nn

    return nn.Sequential(nn.Linear(8, 32), nn.ReLU(), nn.Linear(32, 2))


def fit(run: Run, model: Any, batches: Iterable[Any], loss_of: Callable[[Any], Any]) -> Json:
    import torch

    optimizer = torch.optim.AdamW([p for p in model.parameters() if p.requires_grad], lr=5e-3)
    losses: List[float] = []
    model.train()
    while len(losses) < STEPS:
        for batch in batches:
            optimizer.zero_grad()
            loss = loss_of(batch)
            loss.backward()
            optimizer.step()
            losses.append(loss.item())
            run.beat()
    return check_learning(run.state["stage"], losses)


def fit_points(run: Run, model: Any, batches: Iterable[Any]) -> Json:
    from torch.nn.functional import cross_entropy

    def loss_of(batch: Any) -> Any:
        return cross_entropy(model(batch[0].to(run.device)), batch[1].to(run.device))

    return fit(run, model, batches, loss_of)


def expect_same_weights(saved: Any, loaded: Any) -> None:
    weights = dict(loaded.named_parameters())
    for name, weight in saved.named_parameters():
        expect(weight.cpu().equal(weights[name].cpu()), f"{name} changed on saving and loading")


def find_device(run: Run) -> None:
    import torch

    if torch.cuda.is_available():
        major, minor = torch.cuda.get_device_capability(0)
        run.device = "cuda"
        run.beat(gpu=torch.cuda.get_device_name(0), capability=10 * major + minor)
    else:
        say(f"torch {torch.__version__} (CUDA {torch.version.cuda}) finds no GPU")
        # Models this small gain nothing from threads, and time more steadily without.
        torch.set_num_threads(1)
    run.note_device(run.device)


def train_torch(run: Run) -> Json:
    import torch

    find_device(run)
    dataset = points()
    if locked("numpy"):
        features = dataset.tensors[0]
        expect(torch.from_numpy(features.numpy()).equal(features), "NumPy changed a tensor")
    model = perceptron().to(run.device)
    loader = torch.utils.data.DataLoader(dataset, BATCH, shuffle=True, num_workers=2)
    learned = fit_points(run, model, list(loader))
    torch.save(model.state_dict(), "perceptron.pt")
    loaded = perceptron()
    loaded.load_state_dict(torch.load("perceptron.pt", map_location="cpu"))
    expect_same_weights(model, loaded)
    return learned
