"""Runs a PyTorch linear layer and a 1x1 convolution on Corbel's GEMM, for inference."""

import torch

import corbel


def linear(layer: torch.nn.Linear, x: torch.Tensor) -> torch.Tensor:
    """relu(layer(x)), with the bias and the activation fused into the product."""
    return corbel.matmul(x, layer.weight.T, bias=layer.bias, activation="relu")


def convolution(layer: torch.nn.Conv2d, images: torch.Tensor) -> torch.Tensor:
    """A 1x1 convolution is one product an image: weights by a channels x pixels matrix."""
    weights, pixels = layer.weight.flatten(1), images.flatten(2)
    result = corbel.matmul(weights, pixels, bias=layer.bias[:, None])
    return result.unflatten(2, images.shape[2:])


def compare(device: str) -> float:
    """The largest difference from PyTorch's own layers."""
    like = {"device": device, "dtype": torch.bfloat16}
    dense, conv = torch.nn.Linear(2048, 1000, **like), torch.nn.Conv2d(64, 256, 1, **like)
    x, images = torch.randn(16, 2048, **like), torch.randn(2, 64, 56, 56, **like)
    differences = linear(dense, x) - dense(x).relu(), convolution(conv, images) - conv(images)
    return max(float(difference.detach().abs().max()) for difference in differences)


if __name__ == "__main__":
    print(f"The largest difference is {compare('cuda' if torch.cuda.is_available() else 'cpu')}")
