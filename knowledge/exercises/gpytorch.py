"""Fit an exact Gaussian process and predict with it."""

# exercise versions: >=1.3

import gpytorch
import torch


class Process(gpytorch.models.ExactGP):
    def __init__(self, x, y, likelihood):
        super().__init__(x, y, likelihood)
        self.mean = gpytorch.means.ConstantMean()
        self.kernel = gpytorch.kernels.ScaleKernel(gpytorch.kernels.RBFKernel())

    def forward(self, x):
        return gpytorch.distributions.MultivariateNormal(self.mean(x), self.kernel(x))


torch.manual_seed(0)
x = torch.linspace(0, 6, 30)
y = torch.sin(x)
likelihood = gpytorch.likelihoods.GaussianLikelihood()
model = Process(x, y, likelihood)
evidence = gpytorch.mlls.ExactMarginalLogLikelihood(likelihood, model)
optimizer = torch.optim.Adam(model.parameters(), lr=0.1)
for _ in range(10):
    optimizer.zero_grad()
    (-evidence(model(x), y)).backward()
    optimizer.step()

model.eval()
with torch.no_grad(), gpytorch.settings.fast_pred_var():
    prediction = likelihood(model(torch.tensor([1.5, 4.5])))
    lower, upper = prediction.confidence_region()
assert prediction.mean[0] > 0.5 > -0.5 > prediction.mean[1]
assert (lower < upper).all()
