"""Dense products."""

import atexit
from functools import lru_cache
from typing import Literal

from . import _arrays, _core
from ._errors import InputError
from ._libraries import Array, Place, library
from ._records import Device, require_choice
from ._sparse import is_sparse

Activation = Literal["relu", "gelu"]


def matmul(
    a: Array,
    b: Array,
    *,
    alpha: float = 1.0,
    c: Array = None,
    beta: float = 1.0,
    bias: Array = None,
    activation: Activation | None = None,
    dtype: object = None,
    scale_a: Array = None,
    scale_b: Array = None,
    scale_d: Array = None,
    tf32: bool = False,
    verify: bool = False,
    device: Device = "auto",
) -> Array:
    """Returns scale_d * activation(alpha * scale_a * scale_b * a @ b + beta * c + bias).

    Each of a, b and c is a matrix or a stack of them, and b may be a vector. a and b have one real
    type, from float64 down to the 8-bit ones. Sums are in float32 or float64, and the result is in
    `dtype`: by default that of a, or float32 for 8-bit inputs. The bias has the shape (n,) or
    (m, 1). "gelu" is the tanh form. Scales are numbers, or float32 arrays of one, and are not for
    float64 matrices. Complex matrices take none of these extras. `verify` tests the product by
    checksums, and `tf32` lets a GPU round float32 inputs.
    """
    if is_sparse(a) or is_sparse(b):
        raise InputError("matmul is for dense matrices; use ResidentMatrix(a) @ b for a sparse one")
    require_choice("device", device, Device)
    a, b = _arrays.plain(a), _arrays.plain(b)
    is_vector = b.ndim == 1
    b = b[:, None] if is_vector else b
    shape = _product_shape(a, b)
    a, b = _arrays.with_unit_stride(a), _arrays.with_unit_stride(b)
    name = _arrays.type_name(a)
    on_gpu = next((x for x in (a, b) if _arrays.place(x).gpu is not None), a)
    home, multiplier = _multiplier(_arrays.place(on_gpu), device)

    extras = (c, bias, activation, dtype, scale_a, scale_b, scale_d)
    is_bare = alpha == 1 and not verify and len(shape) == 2 and all(x is None for x in extras)
    if _arrays.is_complex(name) or (is_bare and shape[1] == 1 and name in ("float32", "float64")):
        if not is_bare or _arrays.type_name(b) != name:
            raise InputError(f"a {name} matrix takes only a vector or matrix of its own type")
        d = _arrays.empty(shape, name, on_gpu)
        with home.using(a, b):
            multiplier.gemv(*map(_arrays.buffer, (a, b, d)))
        return d[..., 0] if is_vector else d

    default = "float32" if name.startswith("float8") else name
    d = _arrays.empty(shape, default if dtype is None else library(on_gpu).type_name(dtype), on_gpu)
    product = _core.Matmul(*map(_arrays.buffer, (a, b, d)))
    product.alpha, product.tf32, product.verify = _real("alpha", alpha), bool(tf32), bool(verify)
    if c is not None:
        c = _addend(_arrays.plain(c)[..., None] if is_vector else _arrays.plain(c), shape)
        product.add(_real("beta", beta), _arrays.buffer(c))
    if bias is not None:
        bias = _bias(_arrays.plain(bias), shape, is_vector)
        product.add_bias(_arrays.buffer(bias), bias.ndim == 1)
    if activation is not None:
        require_choice("activation", activation, Activation)
        product.activate(activation)
    scales = [_scale(x, name) for x in (scale_a, scale_b, scale_d)]
    product.scale(*(None if x is None else _arrays.buffer(x) for x in scales))
    with home.using(*(x for x in (a, b, c, bias, *scales) if x is not None)):
        multiplier.matmul(product)
    return d[..., 0] if is_vector else d


@lru_cache(maxsize=16)
def _multiplier(place: Place, device: Device) -> tuple[_arrays.Home, _core.Multiplier]:
    """Kept between calls, for its workspace."""
    return _arrays.Home(place), _core.Multiplier(device, place.stream)


atexit.register(_multiplier.cache_clear)  # while the CUDA runtime is still there


def _product_shape(a: Array, b: Array) -> tuple[int, ...]:
    stacks = {x.shape[0] for x in (a, b) if x.ndim == 3}
    if {a.ndim, b.ndim} - {2, 3} or len(stacks) > 1 or a.shape[-1] != b.shape[-2]:
        raise InputError(f"the shapes {tuple(a.shape)} and {tuple(b.shape)} cannot be multiplied")
    return *stacks, a.shape[-2], b.shape[-1]


def _addend(c: Array, shape: tuple[int, ...]) -> Array:
    if tuple(c.shape) not in (shape, shape[-2:]):
        raise InputError(f"c has the shape {tuple(c.shape)}, and the product has {shape}")
    return _arrays.with_unit_stride(c)


def _bias(bias: Array, shape: tuple[int, ...], is_vector: bool) -> Array:
    rows, columns = shape[-2:]
    if is_vector and bias.ndim == 1:
        bias = bias[:, None]
    if tuple(bias.shape) not in ((columns,), (rows, 1)):
        raise InputError(f"bias has the shape {tuple(bias.shape)}, not ({columns},) or ({rows}, 1)")
    return _arrays.packed(bias)


def _real(what: str, number: Array) -> float:
    if isinstance(number, float):
        return number
    array = _arrays.plain(number)
    if array.ndim != 0 or _arrays.is_complex(_arrays.type_name(array)):
        raise InputError(f"{what} is {number!r}, and must be one real number")
    return float(array)


def _scale(scale: Array, name: str) -> Array:
    if scale is None:
        return None
    if name == "float64":
        raise InputError("scales are float32, which would round a float64 product; use alpha")
    number = _arrays.cast(_arrays.plain(scale), "float32").reshape(-1)
    if len(number) != 1:
        raise InputError("a scale must be one number, for the whole matrix")
    return number
