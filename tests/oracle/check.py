"""Compares the paper's networks and both losses with PyTorch, in values and gradients.

Usage: check.py PEER_FOLDER ORACLE_VALUES_PROGRAM MODEL_FILE
"""

import importlib
import json
import subprocess
import sys
import tempfile
from pathlib import Path
from unittest import mock

import torch
from safetensors import safe_open
from safetensors.torch import load_file

sys.dont_write_bytecode = True
sys.path.insert(0, sys.argv[1])
sys.path.insert(0, str(Path(__file__).parents[2] / "benchmarks"))
nets, large = importlib.import_module("nets"), importlib.import_module("large_nets")
torch.set_default_dtype(torch.float64)
torch.Tensor.float = torch.Tensor.double  # The peer casts its energies to single precision.

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "values.safetensors"
    subprocess.run([sys.argv[2], path], check=True)
    ours = load_file(path)
    with safe_open(path, "pt") as file:
        level = torch.tensor(json.loads(file.metadata()["config"])["level"])
results = {}


def compare(name, actual, expected):
    gap = (actual.reshape(expected.shape) - expected).abs().max()
    results[name] = bool(gap <= 1e-8 * expected.abs().max() + 1e-13)


def in_torch_layout(tensor):
    return tensor.permute(3, 2, 0, 1) if tensor.ndim == 4 else tensor.t()


def images(name):
    return ours[name].permute(0, 3, 1, 2)


def pairs_of(layers):
    """Each PyTorch parameter with the names of ours that make it up."""
    for module, names in layers:
        is_norm = isinstance(module, torch.nn.GroupNorm)
        for theirs, mine in [(module.weight, "gain" if is_norm else "weight"), (module.bias, "shift" if is_norm else "bias")]:
            if theirs is not None:
                yield theirs, [f"{name}.{mine}" for name in names.split()]


def joined(names, prefix=""):
    return torch.cat([in_torch_layout(ours[prefix + name]) for name in names])


def check_gradients(layers, modules, loss):
    pairs = list(pairs_of(layers))
    assert len(pairs) == sum(len(list(module.parameters())) for module in modules)
    for theirs, names in pairs:
        theirs.data.copy_(joined(names))
    loss().backward()
    for theirs, names in pairs:
        compare("gradient of " + names[0], joined(names, "gradient."), theirs.grad)


def check_directions():
    unet = nets.UNetS(2, 5)
    layers = [(unet.stem, "unet.stem"), (unet.head, "unet.head")]
    for part, units in [("down", unet.down), ("middle", unet.middle), ("up", unet.up[::-1])]:
        for i, unit in enumerate(units):
            layers += [(unit[0], f"unet.{part}.{i}.conv"), (unit[1], f"unet.{part}.{i}.norm")]

    def loss():
        output = unet(images("nppc.images"))
        value = nets.nppc_loss(nets.orthogonalize(output.flatten(2)), ours["nppc.error"])
        compare("U-Net-S", images("nppc.output"), output)
        compare("NPPC loss", ours["nppc.loss"], value)
        return value

    check_gradients(layers, [unet], loss)


def check_energy():
    extractor, head = nets.feature_extractor(4), nets.EnergyHead(scale=1)
    head.step *= 30
    first_steps = head.step.clone()
    layers = [(extractor[0], "cebm.extractor.stem"), (extractor[-1], "cebm.extractor.out"), (head.out, "cebm.head.out")]
    for i, block in enumerate(m for m in extractor if isinstance(m, nets.Residual)):
        parts = {"conv1": block.body[0], "norm1": block.body[1], "conv2": block.body[3], "norm2": block.body[4]}
        if isinstance(block.skip, torch.nn.Conv2d):
            parts["skip"] = block.skip
        layers += [(module, f"cebm.extractor.block.{i}.{name}") for name, module in parts.items()]
    layers += [(module, f"cebm.head.hidden.{i}") for i, module in enumerate(head.hidden)]
    layers += [(head.style, " ".join(f"cebm.head.style.{i}.{half}" for i in range(6) for half in ("gain", "shift")))]

    def loss():
        features = extractor(images("mcd.images"))
        levels = head(ours["mcd.v"], head.style(features))
        with (
            mock.patch("torch.randint", return_value=level),
            mock.patch("torch.randn_like", side_effect=[ours[f"mcd.normal.{i}"] for i in range(11)]),
            mock.patch("torch.rand_like", side_effect=[ours[f"mcd.uniform.{i}"] for i in range(10)]),
        ):
            value = nets.mcd_loss(head, ours["mcd.v"], features)
        compare("features", ours["mcd.features"], features)
        compare("energy at every level", ours["mcd.levels"], levels)
        compare("energy at the first level", ours["mcd.first_level"], levels[:, 0] - head.out.bias.sum())
        compare("MCD loss, through its MALA chain", ours["mcd.loss"], value)
        # Where chains share a level, we adapt by their mean and the peer by the last of them.
        alone = torch.bincount(level, minlength=128) <= 1
        compare("adapted steps", ours["cebm.head.mala_step_gain"][alone] / 30, (head.step / first_steps)[alone])
        return value

    check_gradients(layers, [extractor, head], loss)


def check_large(name, net):
    def ours_as(theirs, prefix=""):
        path, kind = theirs.removeprefix("net.").rsplit(".", 1)
        kind = {"weight": "gain", "bias": "shift"}[kind] if path.endswith("norm") else kind
        tensor = in_torch_layout(ours[f"{prefix}{name}.{path}.{kind}"])
        # Our channels run through the cell first, and PyTorch's pixel shuffle through the channel.
        return tensor.unflatten(0, (4, -1)).transpose(0, 1).flatten(0, 1) if "enlarge" in path else tensor

    net.load_state_dict({key: ours_as(key) for key in net.state_dict()})
    assert len(net.state_dict()) == sum(key.startswith(name + ".") for key in ours)
    output = net(images("large.images"))
    output.square().mean().backward()
    compare(name, images("output." + name) if output.ndim == 4 else ours["output." + name], output)
    for key, parameter in net.named_parameters():
        compare(f"gradient of {name}.{key}", ours_as(key, "gradient."), parameter.grad)


def narrow(widths):
    return [width // 4 for width in widths]


def check_model_file():
    with safe_open(sys.argv[3], "pt") as model:
        config = json.loads(model.metadata()["config"])
        weight = model.get_tensor("restorer.out.weight")
        results["safetensors opens a model"] = model.metadata()["format_version"] == "1" and len(weight) == config["recipe"]["restorer"]["size"]["width"]


check_directions()
check_energy()
check_large("unet_m", large.UNet(5, 2, narrow(large.UNET_M)))
check_large("unet_l", large.AfterEdsr(large.Edsr(16, 2, 2), large.UNet(5, 2, narrow(large.UNET_L))))
check_large("cebm_l", large.Encoder(5, 7, narrow(large.CEBM_L)))
check_model_file()
failed = [name for name, passed in results.items() if not passed]
for name in failed:
    print("differs:", name)
print(f"{len(results) - len(failed)} passed, {len(failed)} failed")
sys.exit(bool(failed))
