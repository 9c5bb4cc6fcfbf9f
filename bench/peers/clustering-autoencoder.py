"""Usage: clustering-autoencoder.py ATTEMPTS.csv ae|vae|wae. Prints PyTorch's best CPU seconds for 300 epochs."""
import sys
import time

import numpy as np
import torch
from torch import nn

HIDDEN, LATENT = 50, 5
torch.set_num_threads(1)
variant = sys.argv[2]
attempts = np.loadtxt(sys.argv[1], delimiter=",", dtype=np.float32)
items = torch.from_numpy(1 - 1 / attempts.clip(min=1))
count, learners = items.shape


def similarity(left, right):
    return (2 * LATENT / (2 * LATENT + (left.unsqueeze(1) - right).square().sum(2))).sum()


def sample_and_penalize(encoded):
    if variant == "ae":
        return encoded, 0
    draws = torch.randn(count, LATENT)
    if variant == "vae":
        center, log_variance = encoded.chunk(2, dim=1)
        divergence = (center.square() + log_variance.exp() - log_variance - 1).sum() / (2 * count)
        return center + draws * (log_variance / 2).exp(), divergence
    alike = (similarity(encoded, encoded) + similarity(draws, draws) - 2 * count) / (count * count - count)
    return encoded, 10 * (alike - 2 * similarity(encoded, draws) / count**2)


def seconds():
    start = time.process_time()
    width = 2 * LATENT if variant == "vae" else LATENT
    encoder = nn.Sequential(nn.Linear(learners, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, width))
    decoder = nn.Sequential(nn.Linear(LATENT, HIDDEN), nn.ReLU(), nn.Linear(HIDDEN, learners), nn.Sigmoid())
    adam = torch.optim.Adam([*encoder.parameters(), *decoder.parameters()], fused=True)
    for _ in range(300):
        codes, penalty = sample_and_penalize(encoder(items))
        adam.zero_grad()
        (nn.functional.mse_loss(decoder(codes), items, reduction="sum") / count + penalty).backward()
        adam.step()
    return time.process_time() - start


print(min(seconds() for _ in range(3)))
