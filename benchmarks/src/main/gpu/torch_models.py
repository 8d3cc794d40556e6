"""The layers of ResNet.java and Bert.java, for PyTorch."""

# PyTorch is not installed where the types are checked, so its classes are unknown there.
# mypy: allow-subclassing-any

import torch
from torch import Tensor, nn
from torch.nn import functional

CLASSES = 1000
POSITIONS = 512
DROPOUT = 0.1
EPSILON = 1e-12


def normalised_convolution(
    inputs: int, outputs: int, size: int, stride: int
) -> nn.Module:
    convolution = nn.Conv2d(inputs, outputs, size, stride, size // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs))


class Bottleneck(nn.Module):
    def __init__(self, inputs: int, inner: int, stride: int, projects: bool) -> None:
        super().__init__()
        outer = 4 * inner
        self.branch = nn.Sequential(
            normalised_convolution(inputs, inner, 1, 1),
            nn.ReLU(inplace=True),
            normalised_convolution(inner, inner, 3, stride),
            nn.ReLU(inplace=True),
            normalised_convolution(inner, outer, 1, 1),
        )
        self.shortcut = (
            normalised_convolution(inputs, outer, 1, stride)
            if projects
            else nn.Identity()
        )

    def forward(self, x: Tensor) -> Tensor:
        return self.branch(x).add_(self.shortcut(x)).relu_()


class ResNet(nn.Module):
    layouts = (torch.contiguous_format, torch.channels_last)

    def __init__(self, small: bool) -> None:
        super().__init__()
        self.side, width, stages = (64, 8, [2, 1]) if small else (224, 64, [3, 4, 6, 3])
        layers = [
            normalised_convolution(3, width, 7, 2),
            nn.ReLU(inplace=True),
            nn.MaxPool2d(3, 2, 1),
        ]
        channels = width
        for stage, blocks in enumerate(stages):
            for i in range(blocks):
                stride = 2 if i == 0 and stage > 0 else 1
                layers.append(Bottleneck(channels, width << stage, stride, i == 0))
                channels = 4 * width << stage
        head = [nn.AdaptiveAvgPool2d(1), nn.Flatten(), nn.Linear(channels, CLASSES)]
        self.layers = nn.Sequential(*layers, *head)

    def forward(self, images: Tensor) -> Tensor:
        return self.layers(images)

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.SGD(self.parameters(), 1e-3, momentum=0.9)

    def draw(self, batch: int) -> Tensor:
        return torch.rand(batch, 3, self.side, self.side) * 2 - 1


class EncoderBlock(nn.Module):
    def __init__(self, width: int, heads: int) -> None:
        super().__init__()
        self.heads = heads
        self.query = nn.Linear(width, width)
        self.key = nn.Linear(width, width)
        self.value = nn.Linear(width, width)
        self.output = nn.Sequential(nn.Linear(width, width), nn.Dropout(DROPOUT))
        self.first_norm = nn.LayerNorm(width, EPSILON)
        self.feed_forward = nn.Sequential(
            nn.Linear(width, 4 * width),
            nn.GELU(),
            nn.Linear(4 * width, width),
            nn.Dropout(DROPOUT),
        )
        self.second_norm = nn.LayerNorm(width, EPSILON)

    def forward(self, x: Tensor, mask: Tensor) -> Tensor:
        query, key, value = (
            layer(x).unflatten(2, (self.heads, -1)).transpose(1, 2)
            for layer in (self.query, self.key, self.value)
        )
        mixed = functional.scaled_dot_product_attention(query, key, value, mask)
        x = self.first_norm(x + self.output(mixed.transpose(1, 2).flatten(2)))
        return self.second_norm(x + self.feed_forward(x))


class Bert(nn.Module):
    layouts = (torch.contiguous_format,)

    def __init__(self, small: bool) -> None:
        super().__init__()
        sizes = (500, 16, 2, 2, 32) if small else (30522, 128, 12, 12, 768)
        self.vocabulary, self.tokens, depth, heads, width = sizes
        self.words = nn.Embedding(self.vocabulary, width)
        self.positions = nn.Embedding(POSITIONS, width)
        self.segments = nn.Embedding(2, width)
        self.register_buffer("places", torch.arange(self.tokens))
        self.register_buffer("halves", 2 * self.places // self.tokens)
        self.entry = nn.Sequential(nn.LayerNorm(width, EPSILON), nn.Dropout(DROPOUT))
        self.blocks = nn.ModuleList(EncoderBlock(width, heads) for _ in range(depth))
        self.head = nn.Sequential(
            nn.Linear(width, width),
            nn.Tanh(),
            nn.Dropout(DROPOUT),
            nn.Linear(width, CLASSES),
        )

    def forward(self, ids: Tensor) -> Tensor:
        places = self.positions(self.places) + self.segments(self.halves)
        hidden = self.entry(self.words(ids) + places)
        # Attention would turn a boolean mask into this one again in every block.
        mask = torch.where(ids != 0, 0.0, -1e9)[:, None, None, :]
        for block in self.blocks:
            hidden = block(hidden, mask)
        return self.head(hidden[:, 0])

    def optimizer(self) -> torch.optim.Optimizer:
        return torch.optim.AdamW(self.parameters(), 2e-5, eps=1e-7, weight_decay=0.01)

    def draw(self, batch: int) -> Tensor:
        ids = torch.randint(1, self.vocabulary, (batch, self.tokens))
        lengths = torch.randint(self.tokens // 2, self.tokens, (batch, 1))
        return (ids * (torch.arange(self.tokens) < lengths)).int()
