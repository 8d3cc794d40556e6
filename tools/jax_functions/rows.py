"""Functions of a symbolic batch. Those named "mixes" let one row affect another."""

import jax.numpy as jnp
import numpy as np
from jax import lax, nn

from jax_functions.cases import Array, Function, T, X, Y, case, f


def attention(x: Array) -> Array:
    heads = (x.reshape(-1, 4) @ f(4, 4)).reshape(x.shape[0], 3, 2, 2)
    weights = nn.softmax(jnp.einsum("bqhd,bkhd->bhqk", heads, heads))
    return jnp.einsum("bhqk,bkhd->bqhd", weights, heads).reshape(x.shape)[:, 0]


def recurrence(x: Array) -> Array:
    def step(state: Array, item: Array) -> tuple[Array, Array]:
        return jnp.tanh(state + item), state

    return lax.scan(step, x[:, 0], x.swapaxes(0, 1))[1].swapaxes(0, 1)


def image(x: Array) -> Array:
    padded = jnp.pad(lax.conv(x, f(2, 3, 2), (1,), "SAME"), ((0, 0), (0, 0), (1, 1)))
    return lax.reduce_window(padded, -np.inf, lax.max, (1, 1, 2), (1, 1, 2), "VALID")


def rows() -> None:
    def add(name: str, function: Function, x: Array = X) -> None:
        case(f"rows_{name}", function, x, shapes=("b, ...",))

    add("layer", lambda x: nn.gelu(nn.standardize(x @ Y.T), approximate=False))
    add("attention", attention, T)
    add("recurrence", recurrence, T)
    add("image", image, T)
    add("embedding", lambda x: jnp.take(Y, x.argmax(1) % 3, axis=0))
    add("best", lambda x: lax.top_k(jnp.concatenate([x, -x[:, ::-1]], 1), 2))
    add("mixes_mean", lambda x: x - x.mean(0))
    add("mixes_count", lambda x: x / x.shape[0])
    add("mixes_position", lambda x: x + jnp.arange(x.shape[0])[:, None])
    add("mixes_reverse", lambda x: x[::-1])
    add("mixes_reshape", lambda x: x.T.reshape(x.shape))
    add("mixes_product", lambda x: x @ (x.T @ x))
    add("mixes_sort", lambda x: x.sort(0))
    add("mixes_gather", lambda x: x[x.argmax(1) % 2])
    add("mixes_choice", lambda x: lax.cond(x.min() < X[0].min(), jnp.sin, jnp.cos, x))
