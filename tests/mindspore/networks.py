"""What the expressions of cases.txt may name: MindSpore's modules, and small networks."""

import mindspore as ms
import numpy as np
from mindspore import Parameter, Tensor, nn, ops  # noqa: F401
from mindspore.ops import operations as P

mint = getattr(ms, "mint", None)


def weight(*shape):
    return Parameter(Tensor(np.zeros(shape, np.float32)))


def ints(*values):
    return Tensor(np.array(values, np.int32))


def real(value):
    return Tensor(value, ms.float32)


def nhwc(op):
    """The constructors refuse this layout unless the device is a GPU."""
    op.format = "NHWC"
    return op.add_prim_attr("data_format", "NHWC")


def conv_bn(inputs, outputs, size, stride=1, group=1):
    return [nn.Conv2d(inputs, outputs, size, stride, group=group), nn.BatchNorm2d(outputs)]


class ResNet(nn.Cell):
    def __init__(self):
        super().__init__()
        self.stem = nn.SequentialCell([*conv_bn(3, 4, 7, 2), nn.ReLU(), nn.MaxPool2d(3, 2, "same")])
        self.body = nn.SequentialCell([*conv_bn(4, 6, 3, 2), nn.ReLU(), *conv_bn(6, 6, 3)])
        self.shortcut = nn.SequentialCell(conv_bn(4, 6, 1, 2))
        self.relu = nn.ReLU()
        self.mean = P.ReduceMean(keep_dims=True)
        self.head = nn.SequentialCell([nn.Flatten(), nn.Dense(6, 5)])

    def construct(self, x):
        x = self.stem(x)
        x = self.relu(self.body(x) + self.shortcut(x))
        return self.head(self.mean(x, (2, 3)))


class MobileNet(nn.Cell):
    """An inverted residual block with squeeze and excitation."""

    def __init__(self):
        super().__init__()
        self.stem = nn.SequentialCell([*conv_bn(3, 4, 3, 2), nn.HSwish()])
        self.expand = nn.SequentialCell([*conv_bn(4, 8, 1), nn.ReLU6(), *conv_bn(8, 8, 3, group=8), nn.ReLU6()])
        self.gate = nn.SequentialCell([nn.AvgPool2d(4), nn.Conv2d(8, 8, 1, has_bias=True), nn.HSigmoid()])
        self.project = nn.SequentialCell(conv_bn(8, 4, 1))
        self.head = nn.SequentialCell([nn.Flatten(), nn.Dense(64, 3), nn.Softmax()])

    def construct(self, x):
        x = self.stem(x)
        wide = self.expand(x)
        return self.head(x + self.project(wide * self.gate(wide)))


class Transformer(nn.Cell):
    def __init__(self):
        super().__init__()
        self.embed = nn.Embedding(3, 8)
        self.project = nn.Dense(8, 24)
        self.split = P.Split(-1, 3)
        self.scores = P.BatchMatMul(transpose_b=True)
        self.softmax = nn.Softmax()
        self.mix = P.BatchMatMul()
        self.norm = nn.LayerNorm((8,))
        self.feed = nn.SequentialCell([nn.Dense(8, 12), nn.GELU(), nn.Dense(12, 8)])

    def heads(self, x):
        return x.reshape(x.shape[0], x.shape[1], 2, 4).transpose(0, 2, 1, 3)

    def construct(self, tokens, mask):
        x = self.embed(tokens)
        q, k, v = self.split(self.project(x))
        scores = self.scores(self.heads(q), self.heads(k)) * 0.5 + mask[:, None, None, :]
        attended = self.mix(self.softmax(scores), self.heads(v)).transpose(0, 2, 1, 3)
        x = self.norm(x + attended.reshape(x.shape))
        return x + self.feed(x)


class Branch(nn.Cell):
    def __init__(self):
        super().__init__()
        self.left = nn.Dense(3, 3)
        self.right = nn.Dense(3, 3, activation="tanh")

    def construct(self, x, y):
        if x.sum() > y.sum():
            x, y = self.left(x), y + 1
        else:
            x = self.right(x * y)
        return x * 2, y


class Branches(nn.Cell):
    def construct(self, x, y):
        if x.max() > 0:
            if y.min() > 0:
                return x
            x = x - y
        if x.sum() < y.sum():
            y = y * x
        return x + y


class While(nn.Cell):
    def __init__(self):
        super().__init__()
        self.step = nn.Dense(3, 3, activation="tanh")

    def construct(self, x, count):
        while count < 5:
            x = x + self.step(x)
            count = count + 1
        return x * 2, count


class NestedWhile(nn.Cell):
    def construct(self, x, i):
        while i < 4:
            j = i
            while j < 5:
                x = x * 0.5 + 1
                j = j + 1
            if x.sum() > 11:
                x = x - 3
            i = i + 1
        return x


class WhileWithBreak(nn.Cell):
    def construct(self, x, i):
        while i < 9:
            x = x * x + 0.5
            if x.max() > 30:
                break
            i = i + 1
        return x, i


class GrowingWhile(nn.Cell):
    def construct(self, x, i):
        while i < 4:
            x = P.Concat()((x, x[:1] + 1))
            i = i + 1
        return x


class ForEachRow(nn.Cell):
    def construct(self, x):
        total = x[0]
        for i in range(x.shape[0]):
            total = total * 0.5 + x[i]
        return total


class Counter(nn.Cell):
    def __init__(self):
        super().__init__()
        self.total = weight(3)

    def construct(self, x):
        P.Assign()(self.total, self.total + x)
        return self.total * 2


class Recurrent(nn.Cell):
    def __init__(self, layer, states):
        super().__init__()
        self.layer = layer
        self.h = weight(*states)
        self.c = weight(*states)

    def construct(self, x):
        return self.layer(x, (self.h, self.c))
