"""A network as an ONNX model, in float32. docs/formats.md says how to use one."""

import json
import logging
from importlib import import_module
from typing import Any

import jax
import jax.numpy as jnp
from jax.extend.core import jaxpr_as_fun
from jaxtyping import Array

from board.machine import extras
from board.registry import GameSettings, game_for
from infra.errors import UserError
from nets.architectures import check_weights, network_for
from nets.file import NetworkFile
from nets.prediction import outputs

OPSET = 21  # the newest that ONNX Runtime 1.20 loads


def to_onnx(file: NetworkFile, rules: GameSettings) -> bytes:
    """The batch may be of any size. The board is that of `rules`."""
    for name in ("jax2onnx", "onnx_ir"):  # they warn of parts that are not needed
        logging.getLogger(name).setLevel(logging.ERROR)
    extras.require("onnx")
    check_weights(file)
    converter, game = import_module("jax2onnx"), game_for(rules)
    network, weights = network_for(file.recipe, game), jax.tree.map(jnp.asarray, file.weights)

    def named(planes: Array) -> dict[str, Array]:
        found = outputs(prediction := network.predict(weights, planes), game.shape)
        if prediction.draw is not None:
            _, found["draw"], _ = jax.nn.softmax(prediction.outcome_logits()).T
        return found

    # Traced here for one position, so that a network's own code need not suit the converter.
    one = jax.ShapeDtypeStruct((1, *game.shape[:3]), jnp.float32)
    program, shapes = jax.make_jaxpr(named, return_shape=True)(one)

    def each_position(planes: Array) -> list[Array]:
        return [each[0] for each in jaxpr_as_fun(program)(planes[None])]

    try:
        converted = converter.to_onnx(
            jax.vmap(each_position),
            [("batch", *game.shape[:3])],
            model_name="kosumi",
            opset=OPSET,
            return_mode="ir",
            input_names=["planes"],
            output_names=sorted(shapes),
        )
    except (NotImplementedError, TypeError) as error:
        raise UserError(f"This network cannot be written as ONNX: {error}") from None
    _drop_unused_constants(converted)
    model = import_module("onnx_ir").to_proto(converted)
    metadata = {
        "rules": game.rules,
        "steps": str(file.steps),
        "recipe": json.dumps(file.recipe.sections()),
    }
    for key, text in metadata.items():
        model.metadata_props.add(key=key, value=text)
    return bytes(model.SerializeToString())


def _drop_unused_constants(model: Any) -> None:
    """ONNX Runtime warns of each. onnx_ir's own pass leaves those in the bodies of loops."""
    read = {value for node in model.graph.all_nodes() for value in node.inputs}
    for graph in model.graphs():
        for name, constant in list(graph.initializers.items()):
            if constant not in read and not constant.is_graph_output():
                del graph.initializers[name]
