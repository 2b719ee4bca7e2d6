//! Pixel shaders for shader model 3, by the opcodes in `d3d9types.h`.

mod operation;
mod table;

use std::collections::HashMap;

use crate::program::{Label, Location, Op, Program, Slot};
use crate::stage::{Input, Number};
use crate::{Homes, Result, alu, unsupported};
pub use table::{Symbol, SymbolsError, symbols};

const INPUT: u32 = 1;
const CONSTANT: u32 = 2;
const COLOR: u32 = 8;
const END: u32 = 0xffff;

#[derive(Clone, Copy)]
struct Operand(u32);

impl Operand {
    /// The file and the number.
    fn register(self) -> (u32, u32) {
        (self.0 >> 28 & 7 | self.0 >> 8 & 0x18, self.0 & 0x7ff)
    }

    fn written(self) -> impl Iterator<Item = usize> {
        (0..4).filter(move |component| self.0 >> (16 + component) & 1 == 1)
    }
}

enum Open {
    If { otherwise: Label },
    Repeat { start: Label, end: Label },
}

struct Lowering<'a> {
    program: Program,
    homes: &'a Homes,
    semantics: &'a [String],
    /// Temporaries, declared inputs and defined constants.
    registers: HashMap<((u32, u32), usize), Slot>,
    open: Vec<Open>,
}

fn malformed() -> crate::Stop {
    unsupported("a malformed Direct3D 9 shader")
}

pub(crate) fn lower(binary: &[u8], homes: &Homes, semantics: &[String]) -> Result<Program> {
    let mut lowering = Lowering {
        program: Program::default(),
        homes,
        semantics,
        registers: HashMap::new(),
        open: Vec::new(),
    };
    let tokens = table::tokens(binary).ok_or_else(malformed)?;
    let mut tokens = tokens.as_slice();
    loop {
        while table::take_comment(&mut tokens).is_some() {}
        let token = *tokens.split_off_first().ok_or_else(malformed)?;
        if token == END {
            lowering.program.ops.push(Op::Return);
            return Ok(lowering.program);
        } else if token >> 28 & 1 == 1 {
            return Err(unsupported("a predicate"));
        }
        let operands = tokens.split_off(..(token >> 24 & 0xf) as usize).ok_or_else(malformed)?;
        lowering.instruction(
            token & 0xffff,
            token >> 16 & 0xff,
            &operands.iter().copied().map(Operand).collect::<Vec<_>>(),
        )?;
    }
}

impl Lowering<'_> {
    fn instruction(&mut self, opcode: u32, control: u32, operands: &[Operand]) -> Result<()> {
        match (opcode, operands) {
            (0, _) => {}
            // dcl
            (31, &[Operand(usage), input]) if input.register().0 == INPUT => {
                let name = match usage & 0x1f {
                    5 => "TEXCOORD",
                    10 => "COLOR",
                    other => return Err(unsupported(format!("an input with the usage {other}"))),
                };
                let semantic = format!("{name}{}", usage >> 16 & 0xf);
                for component in input.written() {
                    let value = self.program.stage_input(
                        self.semantics,
                        Input::plain(&semantic, Number::Float(32)),
                        component,
                    );
                    self.registers.insert((input.register(), component), value);
                }
            }
            (31, _) => {}
            // defi and def
            (48 | 81, [constant, values @ ..]) => {
                for (component, &Operand(bits)) in values.iter().enumerate() {
                    self.registers.insert((constant.register(), component), self.program.constant(bits));
                }
            }
            // rep
            (38, &[count]) => {
                let (left, count) = (self.program.slot(), self.read(count, 0)?);
                let (start, end) = (self.program.label(), self.program.label());
                self.program.copy(left, count);
                self.program.place(start);
                let (is_over, fewer) = (
                    self.program.compute(alu::NOT, &[left]),
                    self.program.compute_with(alu::SUBTRACT, left, 1),
                );
                self.program.ops.push(Op::JumpIf(is_over, end));
                self.program.copy(left, fewer);
                self.open.push(Open::Repeat { start, end });
            }
            // if, with a comparison
            (41, &[left, right]) => {
                let (holds, otherwise) = (self.comparison(control, left, right)?, self.program.label());
                let fails = self.program.compute(alu::NOT, &[holds]);
                self.program.ops.push(Op::JumpIf(fails, otherwise));
                self.open.push(Open::If { otherwise });
            }
            // else
            (42, _) => {
                let end = self.program.label();
                self.program.ops.push(Op::Jump(end));
                self.close()?;
                self.open.push(Open::If { otherwise: end });
            }
            (39 | 43, _) => self.close()?,
            // break, also with a comparison
            (44 | 45, _) => {
                let end = self
                    .open
                    .iter()
                    .rev()
                    .find_map(|open| if let Open::Repeat { end, .. } = open { Some(*end) } else { None });
                let end = end.ok_or_else(malformed)?;
                let op = if let &[left, right] = operands {
                    Op::JumpIf(self.comparison(control, left, right)?, end)
                } else {
                    Op::Jump(end)
                };
                self.program.ops.push(op);
            }
            // texkill
            (65, &[tested]) => {
                for component in tested.written() {
                    let value = self.component(tested.register(), component)?;
                    let is_negative = self.program.compute_with(alu::FLOAT_LESS, value, 0);
                    self.program.ops.push(Op::Discard(is_negative));
                }
            }
            (_, [destination, sources @ ..]) => self.operation(opcode, control, *destination, sources)?,
            _ => return Err(unsupported(format!("Direct3D 9's opcode {opcode}"))),
        }
        Ok(())
    }

    fn comparison(&mut self, control: u32, left: Operand, right: Operand) -> Result<Slot> {
        let tests = [
            alu::FLOAT_GREATER,
            alu::FLOAT_EQUAL,
            alu::FLOAT_GREATER_EQUAL,
            alu::FLOAT_LESS,
            alu::FLOAT_NOT_EQUAL,
            alu::FLOAT_LESS_EQUAL,
        ];
        let operands = [self.read(left, 0)?, self.read(right, 0)?];
        Ok(self
            .program
            .compute(*tests.get((control as usize).wrapping_sub(1)).ok_or_else(malformed)?, &operands))
    }

    fn close(&mut self) -> Result<()> {
        let after = match self.open.pop().ok_or_else(malformed)? {
            Open::If { otherwise } => otherwise,
            Open::Repeat { start, end } => {
                self.program.ops.push(Op::Jump(start));
                end
            }
        };
        self.program.place(after);
        Ok(())
    }

    fn component(&mut self, register @ (file, number): (u32, u32), component: usize) -> Result<Slot> {
        match (self.registers.get(&(register, component)), self.homes.constants.get(&number)) {
            (Some(&known), _) => Ok(known),
            (None, Some(&(buffer, byte))) if file == CONSTANT => {
                let (resource, address) = (
                    self.program.resource(buffer.class, buffer.index, buffer.space),
                    self.program.constant(byte),
                );
                Ok(self.program.load(Location::Buffer { resource, address, bits: 32 }, component))
            }
            _ if file <= CONSTANT => {
                Ok(*self.registers.entry((register, component)).or_insert(self.program.slot()))
            }
            _ => Err(unsupported(format!("Direct3D 9's register file {file}"))),
        }
    }

    /// What a source gives for one component of the result.
    fn read(&mut self, source: Operand, position: usize) -> Result<Slot> {
        let value = self.component(source.register(), (source.0 >> (16 + 2 * position) & 3) as usize)?;
        let modifiers: &[alu::Compute] = match (source.0 >> 24 & 0xf, source.0 >> 13 & 1) {
            (0, 0) => &[],
            (1, 0) => &[alu::FLOAT_NEGATE],
            (11, 0) => &[alu::FLOAT_ABS],
            (12, 0) => &[alu::FLOAT_ABS, alu::FLOAT_NEGATE],
            _ => return Err(unsupported("this modifier, or a relative address")),
        };
        Ok(modifiers.iter().fold(value, |value, &modifier| self.program.compute(modifier, &[value])))
    }

    fn write(&mut self, destination: Operand, component: usize, value: Slot) -> Result<()> {
        let value =
            if destination.0 >> 20 & 1 == 1 { self.program.compute(alu::SATURATE, &[value]) } else { value };
        if destination.register() == (COLOR, 0) {
            return self.program.store_output(model::Raster::TARGET, component, value);
        }
        let to = self.component(destination.register(), component)?;
        self.program.copy(to, value);
        Ok(())
    }
}
