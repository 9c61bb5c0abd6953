"""MobileAmcT-M transcribed plainly from its paper, in Conv2d layers, and MAMCA on mambapy.

They share no code with the package, so they serve as peers for speed and as references in the tests.
"""

import torch
from mambapy.mamba import Mamba, MambaConfig, RMSNorm
from torch import nn
from torch.nn import functional as F


def conv(in_channels, out_channels, taps=1, stride=1, groups=1, bias=False):
    return nn.Conv2d(in_channels, out_channels, (1, taps), (1, stride), (0, taps // 2), 1, groups, bias)


def conv_bn(in_channels, out_channels, *arguments, **options):
    return nn.Sequential(conv(in_channels, out_channels, *arguments, **options), nn.BatchNorm2d(out_channels))


class Skip(nn.Sequential):
    def forward(self, x):
        return x + super().forward(x)


class Excite(nn.Sequential):
    def __init__(self, c):
        hidden = max(8, int(c / 4 / 8 + 0.5) * 8)
        super().__init__(conv(c, hidden, bias=True), nn.ReLU(), conv(hidden, c, bias=True), nn.Sigmoid())

    def forward(self, x):
        return x * super().forward(x.mean((2, 3), keepdim=True))


class Branches(nn.Module):
    def __init__(self, c):
        super().__init__()
        self.wide, self.narrow = conv_bn(c, c, 3, groups=c), conv(c, c, groups=c, bias=True)

    def forward(self, x):
        return self.wide(x) + self.narrow(x) + x


def mixer(c):
    return Skip(conv_bn(c, 2 * c), nn.GELU(), conv_bn(2 * c, c))


def tcc1(c):
    return nn.Sequential(Branches(c), nn.BatchNorm2d(c), Excite(c), mixer(c))


def tcc2(c, wider):
    return nn.Sequential(conv_bn(c, c, 3, stride=2, groups=c), Excite(c), conv_bn(c, wider), mixer(wider))


class Attention(nn.Module):
    def __init__(self, d):
        super().__init__()
        self.w_a = nn.Parameter(torch.randn(d, 1))
        self.query, self.key, self.context, self.output = (nn.Linear(d, d) for _ in range(4))

    def forward(self, x):
        tokens = x.flatten(2).transpose(1, 2)
        query, key = F.normalize(self.query(tokens), dim=2), F.normalize(self.key(tokens), dim=2)
        weights = F.normalize(query @ self.w_a / len(self.w_a) ** 0.5, dim=1)
        pooled = (weights * query).sum(1, keepdim=True)
        return self.output(self.context(pooled * key) + query).transpose(1, 2).reshape(x.shape)


class ShuffleMlp(nn.Sequential):
    def __init__(self, d):
        h = d // 2
        super().__init__(conv_bn(h, h), nn.ReLU(), conv_bn(h, h, 3, groups=h), conv_bn(h, h), nn.ReLU())

    def forward(self, x):
        kept, convolved = x.unflatten(1, (2, -1)).transpose(1, 2).flatten(1, 2).chunk(2, 1)
        return torch.cat([kept, super().forward(convolved)], 1)


class Block(nn.Module):
    def __init__(self, c, d, depth):
        super().__init__()
        self.branch = nn.Sequential(
            conv_bn(c, d, 3, bias=True),
            *(conv_bn(d, d, 3, groups=d, bias=True), conv(d, d, bias=True), nn.GELU(), conv(d, d, bias=True)),
            *(
                nn.Sequential(Skip(nn.BatchNorm2d(d), Attention(d)), Skip(ShuffleMlp(d)))
                for _ in range(depth)
            ),
            *(conv_bn(d, c), nn.SiLU()),
        )
        self.merge = nn.Sequential(conv_bn(2 * c, c, 3), nn.SiLU())

    def forward(self, x):
        return self.merge(torch.cat([self.branch(x), x], 1))


def plain_mobileamct(num_classes):
    return nn.Sequential(
        nn.Unflatten(1, (1, 2)),
        *(nn.Conv2d(1, 16, (2, 3), padding=(0, 1), bias=False), nn.BatchNorm2d(16), nn.SiLU()),
        *(tcc1(16), tcc2(16, 24), tcc1(24), tcc1(24), tcc2(24, 48)),
        *(Block(48, 64, 2), tcc2(48, 64), Block(64, 80, 4), tcc2(64, 80), Block(80, 96, 3)),
        *(conv_bn(80, 320), nn.SiLU(), nn.AdaptiveAvgPool2d(1), nn.Flatten()),
        nn.Linear(320, num_classes, bias=False),
    )


def conv1d_bn(in_channels):
    return nn.Sequential(nn.Conv1d(in_channels, 16, 3, padding=1, bias=False), nn.BatchNorm1d(16))


class Shrinkage(nn.Module):
    def __init__(self):
        super().__init__()
        self.branch = nn.Sequential(conv1d_bn(16), nn.ReLU(), conv1d_bn(16))
        self.share = nn.Sequential(nn.Linear(16, 16), nn.BatchNorm1d(16), nn.ReLU(), nn.Linear(16, 16))

    def forward(self, x):
        y = self.branch(x)
        levels = y.abs().mean(2)
        threshold = (self.share(levels).sigmoid() * levels.mean(1, keepdim=True))[..., None]
        return F.relu(x + y.sign() * F.relu(y.abs() - threshold))


class PlainMamca(nn.Module):
    """With mambapy's parallel scan: the backward pass of its loop is far slower."""

    def __init__(self, num_classes, length):
        super().__init__()
        self.denoise = nn.Sequential(conv1d_bn(2), nn.ReLU(), Shrinkage(), Shrinkage())
        self.ssm = nn.Sequential(nn.Dropout(0.15), Mamba(MambaConfig(d_model=16, n_layers=1)), RMSNorm(16))
        self.head = nn.Sequential(nn.Flatten(), nn.Dropout(0.15), nn.Linear(16 * length, num_classes))

    def forward(self, frames):
        return self.head(self.ssm(self.denoise(frames).transpose(1, 2)))
