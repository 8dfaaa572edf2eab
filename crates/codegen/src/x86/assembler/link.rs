//! Joins the sections and sizes the jumps.
//!
//! Every jump starts short, and one that cannot reach its target grows, until none must. Jumps never shrink again,
//! so this ends, usually in the second or third round.

use calix_code::{CODE_ALIGNMENT, Relocation, RelocationKind, Target};

use super::{Assembler, Flexible, FlexibleKind, Label, Position, Section, Symbol};

/// Finished code. It must be placed on a multiple of the largest alignment that it asked for.
pub struct Code {
    pub bytes: Vec<u8>,
    /// Where the data section starts.
    pub instructions_size: u32,
    pub relocations: Vec<Relocation>,
    labels: Vec<Option<Position>>,
    layout: Layout,
}

impl Code {
    pub fn offset_of(&self, label: Label) -> u32 {
        self.offset_at(position_of(&self.labels, label))
    }

    pub fn offset_at(&self, position: Position) -> u32 {
        self.layout.offset(position, self.layout.flexibles_before(position))
    }

    /// Fills in the addresses for code that will run at `base` and names no class, method, object or stub by id.
    pub fn relocate(&mut self, base: u32) {
        for relocation in self.relocations.drain(..) {
            let address = match relocation.target {
                Target::Code => base,
                Target::Address(address) => address,
                target => panic!("the address of {target:?} is unknown"),
            };
            relocation.apply(&mut self.bytes, base, address);
        }
    }
}

fn position_of(labels: &[Option<Position>], label: Label) -> Position {
    labels[label.0 as usize].expect("a label is used but never bound")
}

/// Where positions end up.
struct Layout {
    /// In the order of their positions.
    flexible: Vec<Flexible>,
    /// For each flexible, and for the end: how much longer than their placeholders those before it are.
    growth: Vec<i32>,
    /// Where each section would start without any growth.
    starts: [u32; 3],
}

impl Layout {
    fn flexibles_before(&self, position: Position) -> usize {
        self.flexible.partition_point(|flexible| flexible.position < position)
    }

    fn ungrown(&self, position: Position) -> u32 {
        self.starts[(position.0 >> Position::OFFSET_BITS) as usize] + position.0 % (1 << Position::OFFSET_BITS)
    }

    fn offset(&self, position: Position, flexibles_before: usize) -> u32 {
        self.ungrown(position).wrapping_add_signed(self.growth[flexibles_before])
    }

    fn size(&self, index: usize) -> u32 {
        (1 + self.growth[index + 1] - self.growth[index]) as u32
    }

    /// Fills in the growth, and returns the offset of the label that each flexible refers to.
    fn settle(&mut self, labels: &[Option<Position>]) -> Vec<u32> {
        let targets: Vec<_> = (self.flexible.iter())
            .map(|flexible| match flexible.kind {
                FlexibleKind::Jump(_, label) | FlexibleKind::LoopPadding { end: label, .. } => {
                    let position = position_of(labels, label);
                    (position, self.flexibles_before(position))
                }
                FlexibleKind::Padding { .. } => (flexible.position, 0),
            })
            .collect();
        // The size of a jump, or that of the loop after a padding.
        let mut sizes = vec![SHORT_JUMP; targets.len()];
        for round in 0.. {
            self.grow(&sizes);
            let mut changed = false;
            for (index, (flexible, &(target, before))) in self.flexible.iter().zip(&targets).enumerate() {
                let end = self.offset(flexible.position, index) + self.size(index);
                let distance = self.offset(target, before).wrapping_sub(end) as i32;
                let size = match flexible.kind {
                    FlexibleKind::Jump(condition, _) if i8::try_from(distance).is_err() => {
                        5 + u32::from(condition.is_some())
                    }
                    FlexibleKind::LoopPadding { .. } if round < 3 => distance as u32,
                    _ => continue,
                };
                changed |= std::mem::replace(&mut sizes[index], size) != size;
            }
            if !changed {
                break;
            }
        }
        targets.into_iter().map(|(target, before)| self.offset(target, before)).collect()
    }

    fn grow(&mut self, sizes: &[u32]) {
        for (index, flexible) in self.flexible.iter().enumerate() {
            let offset = self.offset(flexible.position, index);
            let gap = |boundary: u8| offset.next_multiple_of(boundary.into()) - offset;
            let size = match flexible.kind {
                FlexibleKind::Jump(..) => sizes[index],
                FlexibleKind::Padding { boundary, at_most } if gap(boundary) <= at_most.into() => gap(boundary),
                FlexibleKind::LoopPadding { boundary, .. }
                    if sizes[index].saturating_sub(1) % u32::from(boundary) >= gap(boundary) =>
                {
                    gap(boundary)
                }
                _ => 0,
            };
            self.growth[index + 1] = self.growth[index] + size as i32 - 1;
        }
    }
}

const SHORT_JUMP: u32 = 2;

impl Assembler {
    pub fn finish(mut self) -> Code {
        assert!(self.section == Section::Main);
        let [_, cold, data] = &self.parked;
        let main_size = self.bytes.len() as u32;
        self.bytes.extend(cold);
        self.flexible.sort_by_key(|flexible| flexible.position);
        let growth = vec![0; self.flexible.len() + 1];
        let mut layout = Layout { flexible: self.flexible, growth, starts: [0, main_size, 0] };
        let targets = layout.settle(&self.labels);

        let total_growth = layout.growth[targets.len()];
        let mut bytes = Vec::with_capacity(self.bytes.len() + 5 * targets.len() + data.len() + CODE_ALIGNMENT);
        let mut copied = 0;
        for (index, (flexible, target)) in layout.flexible.iter().zip(targets).enumerate() {
            let placeholder = layout.ungrown(flexible.position) as usize;
            bytes.extend_from_slice(&self.bytes[copied..placeholder]);
            copied = placeholder + 1;
            write_flexible(&mut bytes, flexible.kind, layout.size(index), target);
        }
        bytes.extend_from_slice(&self.bytes[copied..]);

        let instructions_size = bytes.len() as u32;
        if !data.is_empty() {
            bytes.resize(bytes.len().next_multiple_of(CODE_ALIGNMENT), TRAP);
        }
        layout.starts[Section::Data as usize] = (bytes.len() as u32).wrapping_add_signed(-total_growth);
        bytes.extend(data);

        let relocations = Vec::with_capacity(self.fields.len());
        let mut code = Code { bytes, instructions_size, relocations, labels: self.labels, layout };
        for field in self.fields {
            let (offset, kind) = (code.offset_at(field.position), field.kind);
            match field.symbol {
                Symbol::Target(target) => code.relocations.push(Relocation { offset, kind, target }),
                Symbol::Label(label) => {
                    let (relocation, address) =
                        (Relocation { offset, kind, target: Target::Code }, code.offset_of(label));
                    relocation.apply(&mut code.bytes, 0, address);
                    if kind == RelocationKind::Absolute {
                        code.relocations.push(relocation);
                    }
                }
            }
        }
        code
    }
}

const TRAP: u8 = 0xcc;

fn write_flexible(bytes: &mut Vec<u8>, kind: FlexibleKind, size: u32, target: u32) {
    let FlexibleKind::Jump(condition, _) = kind else { return write_no_ops(bytes, size as usize) };
    let distance = target.wrapping_sub(bytes.len() as u32 + size);
    if size == SHORT_JUMP {
        return bytes.extend([condition.map_or(0xeb, |condition| 0x70 + condition as u8), distance as u8]);
    }
    match condition {
        Some(condition) => bytes.extend([0x0f, 0x80 + condition as u8]),
        None => bytes.push(0xe9),
    }
    bytes.extend(distance.to_le_bytes());
}

fn write_no_ops(bytes: &mut Vec<u8>, mut size: usize) {
    const NO_OPS: [&[u8]; 11] = [
        &[0x90],
        &[0x66, 0x90],
        &[0x0f, 0x1f, 0],
        &[0x0f, 0x1f, 0x40, 0],
        &[0x0f, 0x1f, 0x44, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x44, 0, 0],
        &[0x0f, 0x1f, 0x80, 0, 0, 0, 0],
        &[0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
        &[0x66, 0x66, 0x66, 0x0f, 0x1f, 0x84, 0, 0, 0, 0, 0],
    ];
    while size > 0 {
        let no_op = NO_OPS[size.min(NO_OPS.len()) - 1];
        bytes.extend_from_slice(no_op);
        size -= no_op.len();
    }
}
