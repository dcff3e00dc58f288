"""SIMD for kernels: 512-bit vectors, as portable LLVM operations.

A vector holds 8 words or floats, or 64 bytes. Arithmetic works lane by lane, and a scalar on the right is repeated.
Shifts bring in zeros.
A comparison gives an integer with one bit per lane. LLVM splits the vectors on processors with narrower ones.
Words are int64 throughout, because numba turns a mix of uint64 and int64 into floats.
"""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

LANES = 8
MIX = -0x61C8864680B583EB
"""The multiplier of the kernels' hashes: 2^64 divided by the golden ratio."""
_WORD = ir.IntType(64)
_INDEX = ir.IntType(32)


class Vector(types.Type):
    def __init__(self, dtype: Any) -> None:
        self.dtype = dtype
        self.count = 512 // dtype.bitwidth
        self.is_float = isinstance(dtype, types.Float)
        super().__init__(f"Vector({dtype})")


@register_model(Vector)
class _VectorModel(models.PrimitiveModel):
    def __init__(self, manager: Any, vector: Vector) -> None:
        element = manager.lookup(vector.dtype).get_value_type()
        super().__init__(manager, vector, ir.VectorType(element, vector.count))


def _operation(name: str, result: Callable[..., Any], arity: int, emit: Callable[..., Any]) -> Any:
    """An intrinsic from its result type and its code, `emit(context, builder, argument types, *values)`."""

    def typed(*given: Any) -> Any:
        arguments = [types.unliteral(argument) for argument in given]
        return result(*arguments)(*arguments), lambda c, b, signature, values: emit(c, b, signature.args, *values)

    typer = {
        1: lambda context, a: typed(a),
        2: lambda context, a, b: typed(a, b),
        3: lambda context, a, b, c: typed(a, b, c),
        4: lambda context, a, b, c, d: typed(a, b, c, d),
        5: lambda context, a, b, c, d, e: typed(a, b, c, d, e),
    }[arity]
    typer.__name__ = name
    return intrinsic(typer)


def _call(builder: Any, name: str, result: Any, values: Sequence[Any]) -> Any:
    signature = ir.FunctionType(result, [value.type for value in values])
    return builder.call(cgutils.get_or_insert_function(builder.module, signature, name), values)


def _repeat(context: Any, builder: Any, value: Any, given: Any, vector: Vector) -> Any:
    if isinstance(given, Vector):
        return value
    kind = context.get_value_type(vector)
    first = builder.insert_element(kind(ir.Undefined), context.cast(builder, value, given, vector.dtype), _INDEX(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INDEX, vector.count)(None))


def _flags(builder: Any, mask: Any, count: int = LANES) -> Any:
    return builder.bitcast(builder.trunc(mask, ir.IntType(count)), ir.VectorType(ir.IntType(1), count))


def _address(context: Any, builder: Any, kinds: Any, matrix: Any, row: Any, column: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, matrix)
    place = [context.cast(builder, at, kind, types.intp) for at, kind in zip((row, column), kinds[1:3], strict=True)]
    pointer = cgutils.get_item_pointer(context, builder, kinds[0], array, place)
    return builder.bitcast(pointer, context.get_value_type(Vector(kinds[0].dtype)).as_pointer())


def _load(context: Any, builder: Any, kinds: Any, *place: Any) -> Any:
    vector = context.get_value_type(Vector(kinds[0].dtype))
    return builder.load(_address(context, builder, kinds, *place), align=1, typ=vector)


def _store(context: Any, builder: Any, kinds: Any, matrix: Any, row: Any, column: Any, value: Any) -> Any:
    vector = _repeat(context, builder, value, kinds[3], Vector(kinds[0].dtype))
    builder.store(vector, _address(context, builder, kinds, matrix, row, column), align=1)
    return context.get_dummy_value()


def _prefetch(context: Any, builder: Any, kinds: Any, line: Any, at: Any) -> Any:
    array = context.make_array(kinds[0])(context, builder, line)
    pointer = cgutils.get_item_pointer(
        context, builder, kinds[0], array, [context.cast(builder, at, kinds[1], types.intp)]
    )
    _call(
        builder,
        "llvm.prefetch.p0",
        ir.VoidType(),
        [builder.bitcast(pointer, cgutils.voidptr_t), *map(_INDEX, (1, 3, 1))],
    )
    return context.get_dummy_value()


def _store_kept(
    context: Any, builder: Any, kinds: Any, matrix: Any, row: Any, column: Any, vector: Any, mask: Any
) -> Any:
    place = _address(context, builder, kinds, matrix, row, column)
    features = context.codegen().magic_tuple()[2].split(",")
    if "+avx2" in features and "+avx512f" not in features:
        _store_kept_by_halves(builder, place, vector, mask)
    else:
        values = [vector, _flags(builder, mask), vector.type(None)]
        builder.store(_call(builder, "llvm.experimental.vector.compress.v8i64", vector.type, values), place, align=1)
    return context.get_dummy_value()


def _store_kept_by_halves(builder: Any, place: Any, vector: Any, mask: Any) -> None:
    """Without AVX-512, LLVM would move the lanes one at a time. AVX2 moves four at once, by a table of permutations."""
    parts, half = ir.VectorType(_INDEX, LANES), LANES // 2
    orders = [sorted(range(LANES), key=lambda part: ~kept >> part // 2 & 1) for kept in range(1 << half)]
    table = builder.module.globals.get("kept_first") or cgutils.global_constant(
        builder.module, "kept_first", ir.ArrayType(parts, len(orders))(list(map(parts, orders)))
    )
    for first in (0, half):
        lanes = builder.shuffle_vector(vector, vector, ir.VectorType(_INDEX, half)(list(range(first, first + half))))
        kept = builder.and_(builder.lshr(mask, _WORD(first)), _WORD(len(orders) - 1))
        order = builder.load(builder.gep(table, [_WORD(0), kept]), typ=parts)
        moved = _call(builder, "llvm.x86.avx2.permd", parts, [builder.bitcast(lanes, parts), order])
        builder.store(moved, builder.bitcast(place, parts.as_pointer()), align=1)
        place = builder.gep(
            builder.bitcast(place, _WORD.as_pointer()), [_call(builder, "llvm.ctpop.i64", _WORD, [kept])]
        )


def _where(context: Any, builder: Any, kinds: Any, mask: Any, chosen: Any, other: Any) -> Any:
    other = _repeat(context, builder, other, kinds[2], kinds[1])
    return builder.select(_flags(builder, mask, kinds[1].count), chosen, other)


def _exchanged(distance: int) -> Any:
    """Each lane trades places with the one whose number differs by the bit `distance`."""
    order = ir.VectorType(_INDEX, LANES)([lane ^ distance for lane in range(LANES)])
    return _operation(f"exchanged_{distance}", _first, 1, lambda c, b, kinds, v: b.shuffle_vector(v, v, order))


def _compare(builder: Any, vector: Vector, sign: str, left: Any, right: Any) -> Any:
    return (builder.fcmp_ordered if vector.is_float else builder.icmp_signed)(sign, left, right)


def _keep(sign: str) -> Callable[..., Any]:
    def emit(context: Any, builder: Any, kinds: Any, left: Any, right: Any) -> Any:
        right = _repeat(context, builder, right, kinds[1], kinds[0])
        return builder.select(_compare(builder, kinds[0], sign, left, right), left, right)

    return emit


def _across(name: str, element: Any = types.int64) -> Any:
    def emit(context: Any, builder: Any, kinds: Any, vector: Any) -> Any:
        suffix = "v8f64" if kinds[0].is_float else "v8i64"
        return _call(builder, f"llvm.vector.reduce.{name}.{suffix}", vector.type.element, [vector])

    return _operation(f"across_{name}", lambda vector: element, 1, emit)


def _popcount(context: Any, builder: Any, kinds: Any, value: Any) -> Any:
    return _call(builder, "llvm.ctpop.v8i64" if isinstance(kinds[0], Vector) else "llvm.ctpop.i64", value.type, [value])


def _first(first: Any, *others: Any) -> Any:
    return first


load = _operation("load", lambda matrix, row, column: Vector(matrix.dtype), 3, _load)
store = _operation("store", lambda *_: types.none, 4, _store)
prefetch = _operation("prefetch", lambda *_: types.none, 2, _prefetch)
splat = _operation("splat", Vector, 1, lambda c, b, kinds, value: _repeat(c, b, value, kinds[0], Vector(kinds[0])))
lane_numbers = _operation(
    "lane_numbers",
    lambda start: Vector(types.int64),
    1,
    lambda c, b, kinds, start: b.add(
        _repeat(c, b, start, kinds[0], Vector(types.int64)), ir.VectorType(_WORD, LANES)(list(range(LANES)))
    ),
)
as_words = _operation(
    "as_words",
    lambda _: Vector(types.int64),
    1,
    lambda c, b, kinds, vector: b.bitcast(vector, ir.VectorType(_WORD, LANES)),
)
store_kept = _operation("store_kept", lambda *_: types.none, 5, _store_kept)  # the lanes in the mask, then any others
where = _operation("where", lambda mask, chosen, other: chosen, 3, _where)
larger = _operation("larger", _first, 2, _keep(">"))  # a NaN on the left gives the right
smaller = _operation("smaller", _first, 2, _keep("<"))
exchanged_1, exchanged_2, exchanged_4 = map(_exchanged, (1, 2, 4))
across_and, across_or, across_min, across_sum = map(_across, ("and", "or", "smin", "add"))
across_least, across_most = _across("fmin", types.float64), _across("fmax", types.float64)
popcount = _operation("popcount", _first, 1, _popcount)
lowest_bit = _operation("lowest_bit", _first, 1, lambda c, b, kinds, word: b.cttz(word, cgutils.true_bit))


def _define(function: Any, result: Callable[[Vector], Any], emit: Callable[..., Any]) -> None:
    @type_callable(function)
    def _(context: Any) -> Any:
        return lambda left, right: result(left) if isinstance(left, Vector) else None

    @lower_builtin(function, Vector, types.Any)
    def _(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        vector, other = signature.args
        return emit(builder, vector, values[0], _repeat(context, builder, values[1], other, vector))


def _arithmetic(name: str) -> Callable[..., Any]:
    return lambda builder, vector, left, right: getattr(builder, "f" * vector.is_float + name)(left, right)


def _comparison(sign: str) -> Callable[..., Any]:
    def emit(builder: Any, vector: Vector, left: Any, right: Any) -> Any:
        mask = builder.bitcast(_compare(builder, vector, sign, left, right), ir.IntType(vector.count))
        return builder.zext(mask, _WORD)

    return emit


for _function, _name in (
    (operator.and_, "and_"),
    (operator.or_, "or_"),
    (operator.xor, "xor"),
    (operator.add, "add"),
    (operator.sub, "sub"),
    (operator.mul, "mul"),
    (operator.lshift, "shl"),
    (operator.rshift, "lshr"),
):
    _define(_function, _first, _arithmetic(_name))
for _function, _name in (
    (operator.eq, "=="),
    (operator.ne, "!="),
    (operator.lt, "<"),
    (operator.le, "<="),
    (operator.gt, ">"),
    (operator.ge, ">="),
):
    _define(_function, lambda vector: types.int64, _comparison(_name))
