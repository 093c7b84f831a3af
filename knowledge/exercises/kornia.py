"""Filter, warp and augment a batch of pictures."""

# exercise versions: >=0.5

import kornia
import torch

torch.manual_seed(0)
images = torch.rand(2, 3, 16, 16)
gray = kornia.color.rgb_to_grayscale(images)
assert kornia.filters.sobel(kornia.filters.gaussian_blur2d(gray, (3, 3), (1.0, 1.0))).max() > 0
corners = torch.tensor([[[0.0, 0], [15, 0], [15, 15], [0, 15]]])
matrix = kornia.geometry.get_perspective_transform(corners, corners)
warped = kornia.geometry.warp_perspective(gray[:1], matrix, (16, 16), align_corners=True)
assert torch.allclose(warped, gray[:1], atol=1e-2)
augment = torch.nn.Sequential(
    kornia.augmentation.RandomAffine(10.0, p=1.0),
    kornia.augmentation.ColorJitter(0.1, 0.1, 0.1, 0.1, p=1.0),
)
assert augment(images).shape == images.shape
assert kornia.losses.ssim_loss(images, images, 5) < 0.01
