"""Layers that pad and start as in Keras, in which AMR-Benchmark defines its models.

Images are (batch, channel, row, time), with I and Q as the two rows.
"""

from torch import Tensor, nn


def conv(in_channels: int, out_channels: int, kernel: tuple[int, int], padding: str = "same") -> nn.Module:
    """`padding` is "same", which puts an even kernel's extra zero at the end, "causal" or "valid"."""
    rows, taps = kernel
    zeros = {
        "same": ((taps - 1) // 2, taps // 2, (rows - 1) // 2, rows // 2),
        "causal": (taps - 1, 0, 0, 0),
        "valid": None,
    }[padding]
    layer = _glorot(nn.Conv2d(in_channels, out_channels, kernel))
    return nn.Sequential(nn.ZeroPad2d(zeros), layer) if zeros else layer


def conv_relu(
    in_channels: int, out_channels: int, kernel: tuple[int, int], padding: str = "same"
) -> nn.Module:
    return nn.Sequential(conv(in_channels, out_channels, kernel, padding), nn.ReLU())


def dense(in_features: int, out_features: int) -> nn.Module:
    return _glorot(nn.Linear(in_features, out_features))


def _glorot(layer: nn.Conv2d | nn.Linear) -> nn.Module:
    assert layer.bias is not None
    nn.init.xavier_uniform_(layer.weight)
    nn.init.zeros_(layer.bias)
    return layer


class Recurrent(nn.Module):
    """An LSTM or GRU from (batch, time, channel) to its output at every step."""

    def __init__(self, kind: type[nn.LSTM | nn.GRU], in_channels: int, width: int, depth: int = 1) -> None:
        super().__init__()
        self.cells = kind(in_channels, width, depth, batch_first=True)
        for name, values in self.cells.named_parameters():
            if name.startswith("weight_ih"):
                nn.init.xavier_uniform_(values)
            elif name.startswith("weight_hh"):
                nn.init.orthogonal_(values)
            else:
                nn.init.zeros_(values)
                if kind is nn.LSTM and name.startswith("bias_hh"):
                    nn.init.ones_(values[width : 2 * width])  # the forget gate starts open

    def forward(self, steps: Tensor) -> Tensor:
        outputs: Tensor = self.cells(steps)[0]
        return outputs


class LastStep(nn.Module):
    def forward(self, steps: Tensor) -> Tensor:
        return steps[:, -1]


class AsImage(nn.Module):
    """(batch, time, 2) to an image of one channel."""

    def forward(self, steps: Tensor) -> Tensor:
        return steps.transpose(1, 2).unsqueeze(1)


class AsSteps(nn.Module):
    """An image of one row to (batch, time, channel)."""

    def forward(self, image: Tensor) -> Tensor:
        return image.squeeze(2).transpose(1, 2)
