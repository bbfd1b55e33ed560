"""Operations that numba lacks, written in LLVM IR: SIMD vectors and 128-bit multiplication.

A vector holds LANE_COUNT float32 numbers, one in each "lane". The operators +, -, * and / work on
all lanes at once. LLVM splits a vector to fit the registers of the CPU. Nothing here is about LDA.

An `@intrinsic` function runs at compile time. It receives a typing context and the numba *types*
of the arguments, and returns a signature and an `emit_ir` function, which receives their LLVM
*values*. Compiled code calls it without the context: `load_vector(array, index)`.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

# numba and llvmlite are not type-checked, so these aliases serve only the reader.
type Context = Any
type Builder = Any
type NumbaType = Any
type Signature = Any
type Value = Any
type Intrinsic = tuple[Signature, Callable[[Context, Builder, Signature, list[Value]], Value]]

LANE_COUNT = 16

_INT32 = ir.IntType(32)
_INT128 = ir.IntType(128)
_INT_VECTOR = ir.VectorType(_INT32, LANE_COUNT)
_FLOAT_VECTOR = ir.VectorType(ir.FloatType(), LANE_COUNT)
_LANE_INDEXES = _INT_VECTOR(list(range(LANE_COUNT)))
_ZERO_LANE = LANE_COUNT  # as a source lane of `_emit_shuffle`, it gives 0
_PCG64_MULTIPLIER = 0x2360ED051FC65DA44385DF649FCCF645


# The vector type and its operators


class _VectorType(types.Type):  # type: ignore[misc]
    """The numba type of a vector."""


class _VectorModel(models.PrimitiveModel):  # type: ignore[misc]
    """Tells numba which LLVM type represents a vector."""

    def __init__(self, manager: Any, numba_type: NumbaType) -> None:
        super().__init__(manager, numba_type, _FLOAT_VECTOR)


_VECTOR = _VectorType("lda_trace.vector")
register_model(_VectorType)(_VectorModel)


def _register_operator(python_operator: Callable[[Any, Any], Any], instruction: str) -> None:
    """Make `python_operator` on two vectors compile to the LLVM `instruction`."""

    def infer_result_type(left: NumbaType, right: NumbaType) -> NumbaType:
        return _VECTOR if left == right == _VECTOR else None

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        return getattr(builder, instruction)(*values)

    type_callable(python_operator)(lambda _context: infer_result_type)
    lower_builtin(python_operator, _VectorType, _VectorType)(emit_ir)


_register_operator(operator.add, "fadd")
_register_operator(operator.sub, "fsub")
_register_operator(operator.mul, "fmul")
_register_operator(operator.truediv, "fdiv")


# Pieces of IR that the intrinsics share


def _emit_shuffle(builder: Builder, vector: Value, source_lanes: list[int]) -> Value:
    """Return a vector whose lane i is lane `source_lanes[i]` of `vector`."""
    zeros = vector.type([0] * LANE_COUNT)
    return builder.shuffle_vector(vector, zeros, _INT_VECTOR(source_lanes))


def _emit_broadcast(builder: Builder, scalar: Value) -> Value:
    """Return a vector with `scalar`, an integer or a float, in every lane."""
    zeros = ir.VectorType(scalar.type, LANE_COUNT)(None)
    vector = builder.insert_element(zeros, scalar, _INT32(0))
    return _emit_shuffle(builder, vector, [0] * LANE_COUNT)


def _emit_vector_pointer(
    context: Context, builder: Builder, array_type: NumbaType, array: Value, index: Value
) -> Value:
    """Return a pointer to the vector that starts at `array[index]`."""
    data_pointer = context.make_array(array_type)(context, builder, array).data
    element_pointer = builder.gep(data_pointer, [index])
    vector_type = ir.VectorType(context.get_data_type(array_type.dtype), LANE_COUNT)
    return builder.bitcast(element_pointer, vector_type.as_pointer())


# Memory access


@intrinsic
def load_vector(_context: Context, array: NumbaType, index: NumbaType) -> Intrinsic:
    """Return `array[index : index + LANE_COUNT]` as floats, even if that is past the array's end.

    The array holds int32 or float32.
    """

    def emit_ir(context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        vector = builder.load(_emit_vector_pointer(context, builder, array, *values), align=4)
        if vector.type == _FLOAT_VECTOR:
            return vector
        return builder.sitofp(vector, _FLOAT_VECTOR)

    return _VECTOR(array, types.intp), emit_ir


@intrinsic
def load_decremented_vector(
    _context: Context, array: NumbaType, index: NumbaType, decremented_index: NumbaType
) -> Intrinsic:
    """Return the int32 entries from `array[index]` on as a float32 vector, with one reduced by 1.

    That entry is `array[decremented_index]`, if it is in the vector. `array` is not modified.
    """

    def emit_ir(context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        array_value, start, decremented = values
        pointer = _emit_vector_pointer(context, builder, array, array_value, start)
        vector = builder.load(pointer, align=4)
        lane = builder.trunc(builder.sub(decremented, start), _INT32)
        is_decremented = builder.icmp_signed("==", _emit_broadcast(builder, lane), _LANE_INDEXES)
        changes = builder.sext(is_decremented, _INT_VECTOR)  # true extends to -1, and false to 0
        return builder.sitofp(builder.add(vector, changes), _FLOAT_VECTOR)

    return _VECTOR(array, types.intp, types.intp), emit_ir


@intrinsic
def store_vector(
    _context: Context, array: NumbaType, index: NumbaType, vector: NumbaType
) -> Intrinsic:
    """Write `vector` to `array[index : index + LANE_COUNT]`, even past the array's end."""

    def emit_ir(context: Context, builder: Builder, _: Signature, values: list[Value]) -> None:
        array_value, start, vector_value = values
        pointer = _emit_vector_pointer(context, builder, array, array_value, start)
        builder.store(vector_value, pointer, align=4)

    return types.void(array, types.intp, _VECTOR), emit_ir


@intrinsic
def prefetch_element(_context: Context, array: NumbaType, index: NumbaType) -> Intrinsic:
    """Tell the CPU that `array[index]` will be read soon."""

    def emit_ir(context: Context, builder: Builder, _: Signature, values: list[Value]) -> None:
        pointer = _emit_vector_pointer(context, builder, array, *values)
        address = builder.bitcast(pointer, cgutils.voidptr_t)
        function_type = ir.FunctionType(ir.VoidType(), [address.type, _INT32, _INT32, _INT32])
        prefetch = cgutils.get_or_insert_function(builder.module, function_type, "llvm.prefetch.p0")
        for_reading = _INT32(0)
        highest_locality = _INT32(3)
        data_cache = _INT32(1)
        builder.call(prefetch, [address, for_reading, highest_locality, data_cache])

    return types.void(array, types.intp), emit_ir


# Operations across lanes


@intrinsic
def broadcast_scalar(_context: Context, number: NumbaType) -> Intrinsic:
    """Return a vector with `number` in every lane."""

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        return _emit_broadcast(builder, values[0])

    return _VECTOR(types.float32), emit_ir


@intrinsic
def broadcast_last_lane(_context: Context, vector: NumbaType) -> Intrinsic:
    """Return a vector with the last number of `vector` in every lane."""

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        return _emit_shuffle(builder, values[0], [LANE_COUNT - 1] * LANE_COUNT)

    return _VECTOR(_VECTOR), emit_ir


@intrinsic
def truncate_lanes(_context: Context, vector: NumbaType, count: NumbaType) -> Intrinsic:
    """Return the first `count` lanes of `vector`, followed by zeros."""

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        vector_value, count_value = values
        counts = _emit_broadcast(builder, builder.trunc(count_value, _INT32))
        is_kept = builder.icmp_signed("<", _LANE_INDEXES, counts)
        return builder.select(is_kept, vector_value, _FLOAT_VECTOR(None))

    return _VECTOR(_VECTOR, types.intp), emit_ir


@intrinsic
def accumulate_lanes(_context: Context, vector: NumbaType) -> Intrinsic:
    """Return the cumulative sums of the lanes.

    Each round splits the lanes into blocks twice as long as before, and adds the last lane of each
    block's lower half to every lane of its upper half: 1 2 3 4, then 1 3 3 7, then 1 3 6 10.
    """

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        [sums] = values
        for half_size in 1, 2, 4, 8:
            source_lanes = [_ZERO_LANE] * LANE_COUNT
            for upper_start in range(half_size, LANE_COUNT, 2 * half_size):
                source_lanes[upper_start : upper_start + half_size] = [upper_start - 1] * half_size
            sums = builder.fadd(sums, _emit_shuffle(builder, sums, source_lanes))
        return sums

    return _VECTOR(_VECTOR), emit_ir


@intrinsic
def sum_lanes(_context: Context, vector: NumbaType) -> Intrinsic:
    """Return the sum of all lanes, as one float32."""

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        [sums] = values
        for distance in 8, 4, 2, 1:
            partner_lanes = [lane ^ distance for lane in range(LANE_COUNT)]
            sums = builder.fadd(sums, _emit_shuffle(builder, sums, partner_lanes))
        return builder.extract_element(sums, _INT32(0))

    return types.float32(_VECTOR), emit_ir


@intrinsic
def count_lanes_below(_context: Context, vector: NumbaType, bounds: NumbaType) -> Intrinsic:
    """Return the number of lanes in which `vector` is less than the vector `bounds`."""

    def emit_ir(_context: Context, builder: Builder, _: Signature, values: list[Value]) -> Value:
        bits = builder.bitcast(builder.fcmp_ordered("<", *values), ir.IntType(LANE_COUNT))
        return builder.ctpop(builder.zext(bits, cgutils.intp_t))

    return types.intp(_VECTOR, _VECTOR), emit_ir


# 128-bit arithmetic


@intrinsic
def advance_pcg64(_context: Context, state: NumbaType, increment: NumbaType) -> Intrinsic:
    """Set `state` to state × PCG64's multiplier + `increment`, modulo 2^128.

    The arguments are the two fields of a `Pcg64State`.
    """

    def emit_ir(context: Context, builder: Builder, _: Signature, values: list[Value]) -> None:
        arrays = [context.make_array(state)(context, builder, value) for value in values]
        state_pointer, increment_pointer = (
            builder.bitcast(array.data, _INT128.as_pointer()) for array in arrays
        )
        product = builder.mul(builder.load(state_pointer, align=8), _INT128(_PCG64_MULTIPLIER))
        new_state = builder.add(product, builder.load(increment_pointer, align=8))
        builder.store(new_state, state_pointer, align=8)

    return types.void(state, increment), emit_ir
