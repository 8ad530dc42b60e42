"""A small convolutional network with BatchNorm, for any game and any method.

sparring train connect4 --method a2c --net examples/my_net.py
"""

from torch import nn


class Net(nn.Module):
    def __init__(self, shape, outputs):
        super().__init__()
        planes, rows, columns = shape
        self.body = nn.Sequential(
            nn.Conv2d(planes, 32, 3, padding=1, bias=False),
            nn.BatchNorm2d(32),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, padding=1, bias=False),
            nn.BatchNorm2d(32),
            nn.ReLU(),
            nn.Conv2d(32, 32, 3, padding=1, bias=False),
            nn.BatchNorm2d(32),
            nn.ReLU(),
            nn.Conv2d(32, 8, 1),
            nn.ReLU(),
        )
        self.head = nn.Sequential(
            nn.Flatten(), nn.Linear(8 * rows * columns, 64), nn.ReLU(), nn.Linear(64, outputs)
        )

    def forward(self, boards):
        return self.head(self.body(boards))
