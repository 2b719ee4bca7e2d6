//! Calls of `dx.op`, by the opcodes in DXC's `DXIL.rst`.

use model::{Register, RegisterClass};

use super::text::{Instruction, fields, inside};
use super::{Lowering, constant, last_word};
use crate::alu::{self, Compute, fold};
use crate::program::{Lanes, Slot, SystemValue, TextureRead, TextureReadKind, WaveOp};
use crate::{Result, unsupported};

fn arithmetic(opcode: u32) -> Option<Compute> {
    Some(match opcode {
        6 => alu::FLOAT_ABS,
        7 => alu::SATURATE,
        22 => alu::FRACTION,
        26 => alu::ROUND_EVEN,
        27 => alu::FLOOR,
        28 => alu::CEIL,
        29 => alu::TRUNCATE,
        30 => alu::REVERSE_BITS,
        31 => alu::COUNT_BITS,
        32 => alu::LOWEST_BIT,
        33 => alu::HIGHEST_BIT_FROM_TOP,
        35 => alu::FLOAT_MAX,
        36 => alu::FLOAT_MIN,
        37 => alu::SIGNED_MAX,
        38 => alu::SIGNED_MIN,
        39 => alu::UNSIGNED_MAX,
        40 => alu::UNSIGNED_MIN,
        46 => alu::FLOAT_MAD,
        48 | 49 => alu::MAD,
        51 => alu::D3D_SIGNED_FIELD,
        52 => alu::D3D_UNSIGNED_FIELD,
        53 => alu::D3D_INSERT_FIELD,
        _ => return None,
    })
}

/// A call's arguments after the opcode.
struct Call<'a> {
    opcode: u32,
    arguments: &'a [&'a str],
}

impl Call<'_> {
    fn unknown(&self) -> crate::Stop {
        unsupported(format!("this form of DXIL's operation {}", self.opcode))
    }

    fn text(&self, index: usize) -> Result<&str> {
        self.arguments.get(index).copied().ok_or_else(|| self.unknown())
    }

    fn number(&self, index: usize) -> Result<u32> {
        constant(self.text(index)?).ok_or_else(|| self.unknown())
    }
}

impl<'a> Lowering<'a> {
    pub(super) fn call(&mut self, instruction: &'a Instruction) -> Result<Option<Slot>> {
        let (callee, _) = instruction.rest.split_once('(').unwrap_or_default();
        if callee.contains("@llvm.dbg") || callee.contains("@llvm.lifetime") {
            return Ok(None);
        }
        let arguments = fields(inside(&instruction.rest, '(', ')')?);
        let is_32_bit = !["i64", "i16", "f64", "f16"].iter().any(|overload| callee.ends_with(overload));
        let opcode = constant(arguments[0])
            .filter(|_| callee.contains("@dx.op.") && is_32_bit)
            .ok_or_else(|| unsupported(format!("`{callee}`")))?;
        let (call, name) =
            (Call { opcode, arguments: &arguments[1..] }, instruction.result.as_deref().unwrap_or_default());
        match opcode {
            57 | 216 | 217 => {
                self.handles.insert(name, self.new_handle(&call)?);
            }
            62 | 66 | 68 | 73 | 74 | 116 | 139 => {
                let parts = self.aggregate(&call)?;
                self.aggregates.insert(name, parts.into());
            }
            69 | 140 => {
                let (buffer, address, mask) =
                    (self.handle(&call, 0)?, self.argument(&call, 1)?, call.number(7)?);
                for word in (0..4).filter(|word| mask >> word & 1 == 1) {
                    let value = self.argument(&call, 3 + word)?;
                    self.program.buffer_store(buffer, address, word, value);
                }
            }
            _ => return self.scalar(&call).map(Some),
        }
        Ok(None)
    }

    fn argument(&mut self, call: &Call<'_>, index: usize) -> Result<Slot> {
        self.operand(call.text(index)?)
    }

    fn handle(&self, call: &Call<'_>, index: usize) -> Result<Register> {
        self.handles.get(last_word(call.text(index)?)).copied().ok_or_else(|| call.unknown())
    }

    fn new_handle(&self, call: &Call<'_>) -> Result<Register> {
        let (class, index) = match call.opcode {
            57 => (call.number(0)?, call.number(2)?),
            // The binding is `zeroinitializer`, or a struct that ends in the class.
            217 => (
                inside(call.text(0)?, '{', '}')
                    .ok()
                    .and_then(|binding| constant(binding.trim()))
                    .unwrap_or(0),
                call.number(1)?,
            ),
            _ => return self.handle(call, 0),
        };
        let classes = [
            RegisterClass::ReadOnly,
            RegisterClass::Writable,
            RegisterClass::Constants,
            RegisterClass::Sampler,
        ];
        Ok(Register { class: *classes.get(class as usize).ok_or_else(|| call.unknown())?, index, space: 0 })
    }

    fn aggregate(&mut self, call: &Call<'_>) -> Result<[Slot; 4]> {
        let kind = match call.opcode {
            116 => {
                return self
                    .argument(call, 0)
                    .map(|vote| [0, 1, 2, 3].map(|word| self.program.wave(WaveOp::Ballot(word), vote)));
            }
            68 | 139 => {
                let (buffer, address) = (self.handle(call, 0)?, self.argument(call, 1)?);
                return Ok([0, 1, 2, 3].map(|word| self.program.buffer_load(buffer, address, word)));
            }
            66 => TextureReadKind::Load { level: self.argument(call, 1)? },
            62 => TextureReadKind::Sample { sampler: self.handle(call, 1)?, level: self.argument(call, 9)? },
            _ => {
                let reference = (call.opcode == 74).then(|| self.argument(call, 9)).transpose()?;
                TextureReadKind::Gather {
                    sampler: self.handle(call, 1)?,
                    channel: call.number(8)? as usize,
                    reference,
                }
            }
        };
        let first_offset = if call.opcode == 66 { 5 } else { 6 };
        // An offset that the source leaves out is `undef`.
        let mut offset = |index| {
            if call.text(index)?.ends_with("undef") {
                Ok(self.program.constant(0))
            } else {
                self.argument(call, index)
            }
        };
        let offset = [offset(first_offset)?, offset(first_offset + 1)?];
        let read = TextureRead {
            texture: self.handle(call, 0)?,
            coordinate: [self.argument(call, 2)?, self.argument(call, 3)?],
            offset,
            kind,
        };
        Ok(self.program.texture(read))
    }

    fn scalar(&mut self, call: &Call<'_>) -> Result<Slot> {
        let values = call.arguments.iter().map(|field| self.operand(field)).collect::<Result<Vec<_>>>()?;
        let is_float = call.arguments.first().is_some_and(|first| first.starts_with("float"));
        let program = &mut self.program;
        if let Some(function) = arithmetic(call.opcode) {
            return Ok(program.compute(function, &values));
        }
        Ok(match (call.opcode, values.as_slice()) {
            (54..=56, _) => program.dot(&values[..values.len() / 2], &values[values.len() / 2..]),
            (93, _) => program.system(SystemValue::DispatchThread(call.number(0)? as usize)),
            (94, _) => program.system(SystemValue::Group(call.number(0)? as usize)),
            (95, _) => program.system(SystemValue::GroupThread(call.number(0)? as usize)),
            (96, _) => program.system(SystemValue::GroupIndex),
            (110, _) => program.is_first_lane(),
            (111, _) => program.system(SystemValue::Lane),
            (112, _) => program.system(SystemValue::WaveSize),
            (113, &[vote]) => program.fold(fold::ANY, Lanes::All, vote),
            (114, &[vote]) => program.fold(fold::ALL, Lanes::All, vote),
            (115, &[value]) => program.all_equal(if is_float { alu::FLOAT_EQUAL } else { alu::EQUAL }, value),
            (117, &[value, lane]) => program.wave(WaveOp::At(lane), value),
            (118, &[value]) => program.wave(WaveOp::First, value),
            (119 | 121, &[value, _, _]) => {
                let folds = match (is_float, call.number(2)?) {
                    (true, _) => {
                        [fold::FLOAT_SUM, fold::FLOAT_PRODUCT, fold::LEAST_FLOAT, fold::GREATEST_FLOAT]
                    }
                    (false, 0) => [fold::SUM, fold::PRODUCT, fold::LEAST_SIGNED, fold::GREATEST_SIGNED],
                    (false, _) => [fold::SUM, fold::PRODUCT, fold::LEAST_UNSIGNED, fold::GREATEST_UNSIGNED],
                };
                program.fold(
                    folds[call.number(1)? as usize % 4],
                    if call.opcode == 119 { Lanes::All } else { Lanes::Before },
                    value,
                )
            }
            (120, &[value, _]) => program.fold(
                [fold::ALL, fold::ANY, fold::PARITY][call.number(1)? as usize % 3],
                Lanes::All,
                value,
            ),
            (135, &[vote]) => program.fold(fold::SUM, Lanes::All, vote),
            (136, &[vote]) => program.fold(fold::SUM, Lanes::Before, vote),
            _ => return Err(call.unknown()),
        })
    }
}
