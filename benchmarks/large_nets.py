"""The networks of ppde/nn/large.hpp and edsr.hpp in PyTorch, with the same parameter names."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def conv(c_in: int, c_out: int, stride: int = 1) -> nn.Conv2d:
    return nn.Conv2d(c_in, c_out, 3, stride, 1)


class Unit(nn.Module):
    def __init__(self, c_in: int, c_out: int):
        super().__init__()
        self.conv, self.norm = conv(c_in, c_out), nn.GroupNorm(8, c_out)

    def forward(self, x: Tensor) -> Tensor:
        return F.silu(self.norm(self.conv(x)))


class Attention(nn.Module):
    def __init__(self, channels: int):
        super().__init__()
        self.norm, self.out = nn.GroupNorm(8, channels), nn.Linear(channels, channels)
        self.add_module("in", nn.Linear(channels, 3 * channels))

    def forward(self, x: Tensor) -> Tensor:
        parts = self.get_submodule("in")(self.norm(x).flatten(2).mT)[:, None].chunk(3, -1)
        mixed: Tensor = self.out(F.scaled_dot_product_attention(*parts)[:, 0])
        return x + mixed.mT.reshape(x.shape)


class Block(nn.Module):
    def __init__(self, c_in: int, c_out: int, attends: bool):
        super().__init__()
        self.add_module("0", Unit(c_in, c_out))
        self.add_module("1", Unit(c_out, c_out))
        self.skip = nn.Conv2d(c_in, c_out, 1) if c_in != c_out else nn.Identity()
        self.attention = Attention(c_out) if attends else nn.Identity()

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.attention(self.get_submodule("1")(self.get_submodule("0")(x)) + self.skip(x))
        return y


class UNet(nn.Module):
    def __init__(self, c_in: int, c_out: int, widths: list[int]):
        """`widths` ends with the bottleneck's."""
        super().__init__()
        levels = range(len(widths) - 1)
        self.stem, self.head = conv(c_in, widths[0]), nn.Conv2d(widths[0], c_out, 1)
        self.down = nn.ModuleList(Block(widths[max(i - 1, 0)], widths[i], i == 4) for i in levels)
        self.middle = nn.Sequential(Block(widths[-2], widths[-1], True), Block(widths[-1], widths[-1], False))
        self.up = nn.ModuleList(Block(widths[i + 1] + widths[i], widths[i], i == 4) for i in levels)

    def forward(self, x: Tensor) -> Tensor:
        x, skips = self.stem(x), []
        for block in self.down:
            skips.append(block(x))
            x = F.max_pool2d(skips[-1], 2)
        x = self.middle(x)
        for block in list(self.up)[::-1]:
            x = block(torch.cat([F.interpolate(x, scale_factor=2.0), skips.pop()], 1))
        y: Tensor = self.head(x)
        return y


class Encoder(nn.Module):
    def __init__(self, c_in: int, features: int, widths: list[int]):
        super().__init__()
        self.stem, self.out = conv(c_in, widths[0]), nn.Linear(widths[-1], features)
        self.halve = nn.ModuleList([nn.Identity(), *(conv(width, width, 2) for width in widths[:-1])])
        self.block = nn.ModuleList(
            Block(widths[max(i - 1, 0)], width, i in (4, len(widths) - 1)) for i, width in enumerate(widths)
        )

    def forward(self, x: Tensor) -> Tensor:
        x = self.stem(x)
        for halve, block in zip(self.halve, self.block):
            x = block(halve(x))
        y: Tensor = self.out(x.mean((2, 3)))
        return y


class Edsr(nn.Module):
    """Takes a colour image that was enlarged by repeating its pixels 2 ** doublings times."""

    def __init__(self, width: int = 64, blocks: int = 16, doublings: int = 3):
        super().__init__()
        self.stem, self.join, self.head = conv(3, width), conv(width, width), conv(width, 3)
        self.block = nn.ModuleList(nn.ModuleList([conv(width, width), conv(width, width)]) for _ in range(blocks))
        self.enlarge = nn.ModuleList(conv(width, 4 * width) for _ in range(doublings))

    def forward(self, x: Tensor) -> Tensor:
        step = 2 ** len(self.enlarge)
        x = first = self.stem(x[:, :, ::step, ::step])
        for block in self.block:
            x = x + block.get_submodule("1")(F.relu(block.get_submodule("0")(x)))
        x = first + self.join(x)
        for enlarge in self.enlarge:
            x = F.pixel_shuffle(enlarge(x), 2)
        y: Tensor = self.head(x)
        return y


class AfterEdsr(nn.Module):
    def __init__(self, front: Edsr, net: nn.Module):
        super().__init__()
        self.front, self.net = front, net

    def forward(self, x: Tensor) -> Tensor:
        y: Tensor = self.net(torch.cat([x[:, :3] + self.front(x[:, :3]), x[:, 3:]], 1))
        return y


UNET_M = [64, 128, 128, 256, 256, 512]
UNET_L = [64, 64, 128, 128, 256, 256, 512]
CEBM_L = [64, 64, 128, 128, 256, 512, 512]
