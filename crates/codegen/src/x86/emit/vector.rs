//! A vectorized loop, in AVX2. It keeps its vectors to itself, in registers that it clobbers.

use calix_ir::{Binary, Comparison, Conversion, Kernel, Kind, Op, StepAction, Type, Unary};

use super::Emitter;
use crate::lir::{Value, ValueKind};
use crate::x86::abi::FLOAT_SCRATCH as SCRATCH;
use crate::x86::operation::VectorLoop;
use crate::x86::{Width::*, *};

impl Emitter<'_> {
    pub(super) fn vector_loop(&mut self, vector: &VectorLoop) {
        let VectorLoop { kernel, registers, .. } = vector;
        let (index, count, done) = (self.temporary(0), self.reg(vector.count), self.a.label());
        let shapes: Vec<_> = (0..kernel.steps.len()).map(|step| Shape::of(kernel, step)).collect();
        let steps = || kernel.steps.iter().zip(registers.iter().copied()).zip(shapes.iter().copied());
        let mut carried = Vec::new();
        for ((step, to), shape) in steps() {
            if let StepAction::Scalar(scalar) | StepAction::Counter(scalar) | StepAction::Accumulator(scalar) =
                step.action
            {
                self.splat(shape, to, vector.scalars[scalar]);
                carried.push((step.action, to, shape));
            }
            if let StepAction::Counter(_) = step.action {
                let numbers = constant(&mut self.a, 4, |lane| lane);
                self.a.vector(VectorOp::PADDD, shape.width, to, to, numbers);
            }
        }

        self.a.zero(index);
        self.a.test(S32, count, count);
        self.a.jump_if(Cond::ZERO, done);
        self.a.align_loop(super::FETCH_BLOCK, done);
        let again = self.a.here();
        for ((step, to), shape) in steps() {
            let element = |stream: usize, kind: Kind| {
                self.reg(vector.streams[stream]).at(0).indexed(index, 1 << kind.size_log2())
            };
            let inputs: Vec<_> = step.inputs.iter().map(|&input| registers[input]).collect();
            match step.action {
                StepAction::Load(stream, kind) => {
                    let from = element(stream, kind);
                    load(&mut self.a, shape, kind, to, from);
                }
                StepAction::Store(stream, kind) => {
                    let place = element(stream, kind);
                    store(&mut self.a, shape, kind, place, inputs[0], to);
                }
                StepAction::Compute(op) => compute(&mut self.a, op, shapes[step.inputs[0]], shape, to, &inputs),
                _ => {}
            }
        }
        for &(action, register, shape) in &carried {
            match (action, kernel.reduction) {
                (StepAction::Counter(_), _) => {
                    let stride = constant(&mut self.a, 4, |_| kernel.lanes.into());
                    self.a.vector(VectorOp::PADDD, shape.width, register, register, stride);
                }
                (StepAction::Accumulator(_), Some((next, _))) => copy(&mut self.a, shape, register, registers[next]),
                _ => {}
            }
        }
        self.a.add(S32, index, kernel.lanes);
        self.a.cmp(S32, index, count);
        self.a.jump_if(Cond::Below, again);
        self.a.bind(done);

        let accumulator = carried.iter().find(|entry| matches!(entry.0, StepAction::Accumulator(_)));
        if let (Some(to), Some((next, op)), Some(&(_, all, shape))) = (vector.to, kernel.reduction, accumulator) {
            reduce(&mut self.a, op, shape, all, registers[next]);
            self.a.bits_from_xmm(shape.size(), self.reg(to), all);
        }
        self.a.vzeroupper();
    }

    fn splat(&mut self, shape: Shape, to: Xmm, scalar: Value) {
        let from = match self.function.kind(scalar) {
            ValueKind::Float => self.float_operand(scalar),
            _ => {
                let bits = self.operand(scalar);
                self.a.bits_to_xmm(shape.size().max(S32), to, bits);
                to.into()
            }
        };
        self.a.vector_unary(VectorOp::broadcast(shape.size()), shape.width, to, from);
    }
}

/// What a vector holds.
#[derive(Clone, Copy)]
struct Shape {
    ty: Type,
    lane_size: u32,
    width: Width,
}

impl Shape {
    fn of(kernel: &Kernel, step: usize) -> Self {
        let lane_size = kernel.lane_size(step);
        Self { ty: kernel.steps[step].ty, lane_size, width: if lane_size * kernel.lanes > 16 { V256 } else { V128 } }
    }

    fn size(self) -> Size {
        Size::from_log2(self.lane_size.ilog2() as u8)
    }

    fn precision(self) -> Precision {
        if self.lane_size == 8 { Precision::Double } else { Precision::Single }
    }

    /// The one of the forms for each size of integer that suits the lanes.
    fn pick(self, forms: [VectorOp; 4]) -> VectorOp {
        forms[self.size() as usize]
    }
}

fn constant(a: &mut Assembler, lane_size: u32, lane: impl Fn(u64) -> u64) -> Mem {
    let lanes = (0..(32 / lane_size).into()).map(|index| lane(index).to_le_bytes());
    let bytes: Vec<_> = lanes.flat_map(|bytes| bytes.into_iter().take(lane_size as usize)).collect();
    Mem::of(a.data(32, &bytes))
}

fn copy(a: &mut Assembler, shape: Shape, to: Xmm, from: Xmm) {
    a.vector_unary(VectorOp::MOVAPS, shape.width, to, from);
}

fn load(a: &mut Assembler, shape: Shape, kind: Kind, to: Xmm, from: Mem) {
    let extension = match kind {
        _ if 1 << kind.size_log2() == shape.lane_size => return a.load_vector(shape.width, to, from),
        Kind::Boolean => VectorOp::PMOVZXBD,
        Kind::Byte => VectorOp::PMOVSXBD,
        Kind::Char => VectorOp::PMOVZXWD,
        _ => VectorOp::PMOVSXWD,
    };
    a.vector_unary(extension, shape.width, to, from);
}

fn store(a: &mut Assembler, shape: Shape, kind: Kind, to: Mem, from: Xmm, temp: Xmm) {
    let size = 1u32 << kind.size_log2();
    if size == shape.lane_size {
        return a.store_vector(shape.width, to, from);
    }
    // Each half gathers the low bytes of its four ints at its start.
    let size = u64::from(size);
    let low_bytes = constant(a, 1, |byte| (byte % 16 / size * 4 + byte % size) % 16);
    a.vector(VectorOp::PSHUFB, shape.width, temp, from, low_bytes);
    if shape.width == V256 {
        a.upper_half(SCRATCH, temp);
        a.vector(if size == 1 { VectorOp::PUNPCKLDQ } else { VectorOp::PUNPCKLQDQ }, V128, temp, temp, SCRATCH);
    }
    match size * shape.width.bytes() as u64 / 4 {
        4 => a.bits_from_xmm(S32, to, temp),
        8 => a.bits_from_xmm(S64, to, temp),
        _ => a.store_vector(V128, to, temp),
    }
}

/// `to` is none of the inputs, and `from` is the shape of the first.
fn compute(a: &mut Assembler, op: Op, from: Shape, shape: Shape, to: Xmm, inputs: &[Xmm]) {
    match (op, inputs) {
        (Op::Unary(op), &[x]) => unary(a, op, shape, to, x),
        (Op::Binary(op), &[x, y]) => binary(a, op, shape, to, x, y),
        (Op::Convert(conversion), &[x]) => convert(a, conversion, from, shape, to, x),
        (Op::Compare(comparison), &[x, y]) => compare(a, comparison, from, to, x, y),
        (Op::Select, &[mask, passed, failed]) => a.blend(shape.width, to, mask, passed, failed),
        (Op::FusedMultiplyAdd, &[x, y, addend]) => {
            copy(a, shape, to, addend);
            a.vector(VectorOp::fused_multiply_add(shape.precision()), shape.width, to, x, y);
        }
        _ => unreachable!("{op:?} has no vector form"),
    }
}

fn unary(a: &mut Assembler, op: Unary, shape: Shape, to: Xmm, x: Xmm) {
    let sign = 1 << (shape.size().bits() - 1);
    let (operation, bits) = match op {
        Unary::Sqrt => return a.vector_unary(VectorOp::square_root(shape.precision()), shape.width, to, x),
        Unary::Neg if shape.ty.is_floating() => (VectorOp::XORPS, sign),
        Unary::Abs if shape.ty.is_floating() => (VectorOp::ANDPS, sign - 1),
        Unary::Abs => return a.vector_unary(VectorOp::PABSD, shape.width, to, x),
        Unary::Neg => {
            a.zero_xmm(to);
            return binary(a, Binary::Sub, shape, to, to, x);
        }
        Unary::Not => (VectorOp::PXOR, u64::MAX),
        Unary::ToChar => (VectorOp::PAND, 0xffff),
        _ => {
            let spare = constant(a, 4, |_| if op == Unary::ToByte { 24 } else { 16 });
            a.vector(VectorOp::PSLLVD, shape.width, to, x, spare);
            return a.vector(VectorOp::PSRAVD, shape.width, to, to, spare);
        }
    };
    let bits = constant(a, shape.lane_size, |_| bits);
    a.vector(operation, shape.width, to, x, bits);
}

/// `to` may be an input, unless it is a product of longs.
fn binary(a: &mut Assembler, op: Binary, shape: Shape, to: Xmm, x: Xmm, y: Xmm) {
    let (is_long, float) = (shape.ty == Type::Long, |op| VectorOp::float(op, shape.precision()));
    let operation = match op {
        Binary::Add if shape.ty.is_floating() => float(FloatOp::Add),
        Binary::Sub if shape.ty.is_floating() => float(FloatOp::Sub),
        Binary::Mul if shape.ty.is_floating() => float(FloatOp::Mul),
        Binary::Div => float(FloatOp::Div),
        Binary::Add => shape.pick([VectorOp::PADDB, VectorOp::PADDW, VectorOp::PADDD, VectorOp::PADDQ]),
        Binary::Sub => shape.pick([VectorOp::PSUBB, VectorOp::PSUBW, VectorOp::PSUBD, VectorOp::PSUBQ]),
        Binary::Mul if is_long => return multiply_longs(a, shape.width, to, x, y),
        Binary::Mul if shape.lane_size == 2 => VectorOp::PMULLW,
        Binary::Mul => VectorOp::PMULLD,
        Binary::And => VectorOp::PAND,
        Binary::Or => VectorOp::POR,
        Binary::Xor => VectorOp::PXOR,
        Binary::Shl if is_long => VectorOp::PSLLVQ,
        Binary::UShr if is_long => VectorOp::PSRLVQ,
        Binary::Shl => VectorOp::PSLLVD,
        Binary::UShr => VectorOp::PSRLVD,
        Binary::Shr => VectorOp::PSRAVD,
        Binary::Min | Binary::Max if is_long => {
            compare(a, Comparison::Less, shape, SCRATCH, x, y);
            let (if_less, otherwise) = if op == Binary::Min { (x, y) } else { (y, x) };
            return a.blend(shape.width, to, SCRATCH, if_less, otherwise);
        }
        Binary::Min => VectorOp::PMINSD,
        Binary::Max => VectorOp::PMAXSD,
        _ => unreachable!("{op} has no vector form"),
    };
    a.vector(operation, shape.width, to, x, y);
}

/// From three products of halves.
fn multiply_longs(a: &mut Assembler, width: Width, to: Xmm, x: Xmm, y: Xmm) {
    let half = constant(a, 8, |_| 32);
    for (cross, high, low) in [(to, x, y), (SCRATCH, y, x)] {
        a.vector(VectorOp::PSRLVQ, width, cross, high, half);
        a.vector(VectorOp::PMULUDQ, width, cross, cross, low);
    }
    a.vector(VectorOp::PADDQ, width, to, to, SCRATCH);
    a.vector(VectorOp::PSLLVQ, width, to, to, half);
    a.vector(VectorOp::PMULUDQ, width, SCRATCH, x, y);
    a.vector(VectorOp::PADDQ, width, to, to, SCRATCH);
}

fn compare(a: &mut Assembler, comparison: Comparison, shape: Shape, to: Xmm, x: Xmm, y: Xmm) {
    let operation = match (shape.ty, comparison) {
        (Type::Int, Comparison::Equal) => VectorOp::PCMPEQD,
        (Type::Long, Comparison::Equal) => VectorOp::PCMPEQQ,
        (Type::Int, _) => VectorOp::PCMPGTD,
        (Type::Long, _) => VectorOp::PCMPGTQ,
        _ => {
            a.vector(VectorOp::compare(shape.precision()), shape.width, to, x, y);
            let predicates = [Comparison::Equal, Comparison::Less, Comparison::LessOrEqual];
            return a.raw(&[predicates.iter().position(|&it| it == comparison).expect("floats have a sign") as u8]);
        }
    };
    a.vector(operation, shape.width, to, y, x);
}

/// Where the size changes there are four lanes, and the instruction has the width of the larger.
fn convert(a: &mut Assembler, conversion: Conversion, from: Shape, shape: Shape, to: Xmm, x: Xmm) {
    let (operation, width) = match (conversion, from.ty, shape.ty) {
        (Conversion::Bits, ..) => return copy(a, shape, to, x),
        (Conversion::ZeroExtend, ..) => (VectorOp::PMOVZXDQ, V256),
        (_, Type::Int, Type::Long) => (VectorOp::PMOVSXDQ, V256),
        (_, Type::Int, Type::Float) => (VectorOp::CVTDQ2PS, shape.width),
        (_, Type::Int, _) => (VectorOp::CVTDQ2PD, V256),
        (_, Type::Float, _) => (VectorOp::CVTPS2PD, V256),
        (_, Type::Double, _) => (VectorOp::CVTPD2PS, V256),
        _ => {
            let even_ints = constant(a, 4, |lane| 2 * lane % 8);
            a.load_vector(V256, to, even_ints);
            return a.vector(VectorOp::PERMD, V256, to, to, x);
        }
    };
    a.vector_unary(operation, width, to, x);
}

/// Combines the lanes into the lowest.
fn reduce(a: &mut Assembler, op: Binary, shape: Shape, all: Xmm, temp: Xmm) {
    let half = Shape { width: V128, ..shape };
    if shape.width == V256 {
        a.upper_half(temp, all);
        binary(a, op, half, all, all, temp);
    }
    for other_lanes in [0b01_00_11_10, 0b10_11_00_01].into_iter().take(if shape.ty == Type::Long { 1 } else { 2 }) {
        a.shuffle_ints(temp, all, other_lanes);
        binary(a, op, half, all, all, temp);
    }
}
