//! DXBC's buffers and `groupshared` memory.

use model::RegisterClass;

use super::Number::Integer;
use super::decode::{Instruction, Operand};
use super::{Lowering, malformed};
use crate::alu::{self, Compute};
use crate::program::{Location, Slot};
use crate::{Result, unsupported};

const SHARED_FILE: u32 = 31;

fn atomic_function(opcode: u32) -> Option<Compute> {
    Some(match opcode {
        169 | 181 => alu::AND,
        170 | 182 => alu::OR,
        171 | 183 => alu::XOR,
        172 | 185 => alu::COMPARE_EXCHANGE,
        173 | 180 => alu::ADD,
        174 | 186 => alu::SIGNED_MAX,
        175 | 187 => alu::SIGNED_MIN,
        176 | 188 => alu::UNSIGNED_MAX,
        177 | 189 => alu::UNSIGNED_MIN,
        184 => alu::EXCHANGE,
        _ => return None,
    })
}

fn identity(memory: &Operand) -> Result<(u32, u32)> {
    Ok((memory.file, memory.indices.first().ok_or_else(malformed)?.0))
}

impl Lowering {
    /// Of a resource, or of `groupshared` memory.
    pub(super) fn memory_declaration(&mut self, instruction: &Instruction<'_>) -> Result<()> {
        let (declared, numbers) = instruction.declared()?;
        let identity = identity(&declared)?;
        // The three that declare structured memory.
        if matches!(instruction.opcode, 158 | 160 | 162) {
            self.strides.insert(identity, *numbers.first().ok_or_else(malformed)?);
        }
        if instruction.opcode == 156 {
            self.typed.push(identity);
        }
        if self.has_ranges && declared.file != SHARED_FILE {
            self.spaces.insert(identity, *numbers.last().ok_or_else(malformed)?);
        }
        if declared.file == SHARED_FILE {
            let bytes = numbers.iter().fold(1, |bytes: usize, &factor| bytes.saturating_mul(factor as usize));
            self.shared.insert(identity.1, self.program.allocate_shared(bytes / 4)?);
        }
        Ok(())
    }

    pub(super) fn resource(&mut self, operand: &Operand) -> Result<Slot> {
        let class = match operand.file {
            6 => RegisterClass::Sampler,
            7 => RegisterClass::ReadOnly,
            8 => RegisterClass::Constants,
            30 => RegisterClass::Writable,
            other => return Err(unsupported(format!("DXBC's register file {other}"))),
        };
        let space = self.spaces.get(&identity(operand)?).copied().unwrap_or(0);
        let (index, relative) = operand.indices.get(usize::from(self.has_ranges)).ok_or_else(malformed)?;
        let first = self.program.resource(class, *index, space);
        let Some(relative) = relative else { return Ok(first) };
        let count = self.read(relative, 0, Integer)?;
        Ok(self.program.resource_after(first, count))
    }

    pub(super) fn constant_buffer(&mut self, operand: &Operand, component: usize) -> Result<Slot> {
        let (row, relative) = operand.indices.last().ok_or_else(malformed)?;
        let mut address = self.program.constant(row.wrapping_mul(16));
        if let Some(relative) = relative {
            let rows = self.read(relative, 0, Integer)?;
            address = self.program.advanced(address, rows, 16);
        }
        let resource = self.resource(operand)?;
        Ok(self.program.load(Location::Buffer { resource, address, bits: 32 }, component))
    }

    /// `address` is a byte address, an index and an offset in structured memory, or a texel's position.
    fn location(&mut self, memory: &Operand, address: &[Slot]) -> Result<Location> {
        if let (true, &[x, y, z]) = (self.typed.contains(&identity(memory)?), address) {
            return Ok(Location::Texel { resource: self.resource(memory)?, position: [x, y, z], channel: 0 });
        }
        let address = match (self.strides.get(&identity(memory)?), address) {
            (Some(&stride), &[index, offset, ..]) => self.program.advanced(offset, index, stride),
            (None, &[byte, ..]) => byte,
            _ => return Err(malformed()),
        };
        if memory.file != SHARED_FILE {
            return Ok(Location::Buffer { resource: self.resource(memory)?, address, bits: 32 });
        }
        let start = *self.shared.get(&identity(memory)?.1).ok_or_else(malformed)?;
        Ok(Location::Cell(self.program.compute(|o| o.raw[0] + o.unsigned(1) / 4, &[start, address])))
    }

    fn location_from(&mut self, memory: &Operand, address: &[Operand]) -> Result<Location> {
        let address = address.iter().map(|part| self.read(part, 0, Integer)).collect::<Result<Vec<_>>>()?;
        self.location(memory, &address)
    }

    /// To load what the destination leaves out could race with another thread's store.
    fn load(&mut self, destination: &Operand, first: Location, memory: &Operand) -> Result<()> {
        let words: Vec<_> =
            destination.written().map(|at| (at, self.program.load(first, memory.swizzle[at]))).collect();
        words.into_iter().try_for_each(|(component, word)| self.write(destination, component, word))
    }

    /// `false` if this is no load, store or atomic operation.
    pub(super) fn memory_operation(&mut self, opcode: u32, operands: &[Operand]) -> Result<bool> {
        match (opcode, operands) {
            (165 | 167, [destination, address @ .., memory]) => {
                let first = self.location_from(memory, address)?;
                self.load(destination, first, memory)?;
            }
            (163, [destination, position, memory]) => {
                let position = self.components::<3>(position, Integer)?;
                let first = self.location(memory, &position)?;
                self.load(destination, first, memory)?;
            }
            (164, [memory, position, value]) => {
                let position = self.components::<3>(position, Integer)?;
                let (first, texel) =
                    (self.location(memory, &position)?, self.components::<4>(value, Integer)?);
                self.program.store_all(first, &texel);
            }
            (178 | 179, [destination, memory]) => {
                let resource = self.resource(memory)?;
                let count = self.program.count(resource, opcode == 178);
                destination.written().try_for_each(|component| self.write(destination, component, count))?;
            }
            // bufinfo
            (121, [destination, memory]) => {
                let (resource, zero) = (self.resource(memory)?, self.program.constant(0u32));
                let ([size, ..], stride) =
                    (self.program.size(resource, zero), self.strides.get(&identity(memory)?));
                let count =
                    self.program.compute_with(alu::UNSIGNED_DIVIDE, size, stride.copied().unwrap_or(1));
                destination.written().try_for_each(|component| self.write(destination, component, count))?;
            }
            (166 | 168, [memory, address @ .., value]) => {
                let first = self.location_from(memory, address)?;
                for word in memory.written() {
                    let value = self.read(value, word, Integer)?;
                    self.program.store(first, word, value);
                }
            }
            _ if let Some(function) = atomic_function(opcode) => {
                let Some((result, [memory, address, compared @ .., value])) =
                    operands.split_at_checked((opcode >= 180).into())
                else {
                    return Err(malformed());
                };
                let address = self.components::<3>(address, Integer)?;
                let compared =
                    compared.first().map(|compared| self.read(compared, 0, Integer)).transpose()?;
                let (location, value) = (self.location(memory, &address)?, self.read(value, 0, Integer)?);
                let old = self.program.atomic(32, function, location, value, compared);
                result.iter().try_for_each(|result| {
                    result.written().try_for_each(|component| self.write(result, component, old))
                })?;
            }
            _ => return Ok(false),
        }
        Ok(true)
    }
}
