//! Variables, buffers and the pointers into them.

use model::{Register, RegisterClass};
use rspirv::dr::{Instruction, Operand};
use rspirv::spirv::{BuiltIn, Decoration, Op as Spv, StorageClass};

use super::{Lowering, id, unknown};
use crate::program::{Op, Slot, SystemValue};
use crate::{Result, alu, unsupported};

impl<'a> Lowering<'a> {
    /// The value of a decoration on `target`, or on one of its members.
    fn decoration(&self, target: u32, member: Option<u32>, wanted: Decoration) -> Option<&'a Operand> {
        let head: Vec<Operand> = [Operand::IdRef(target)]
            .into_iter()
            .chain(member.map(Operand::LiteralBit32))
            .chain([Operand::Decoration(wanted)])
            .collect();
        self.module.annotations.iter().find_map(|line| line.operands.strip_prefix(head.as_slice())?.first())
    }

    fn number(&self, target: u32, member: Option<u32>, wanted: Decoration) -> Result<u32> {
        match self.decoration(target, member, wanted) {
            Some(&Operand::LiteralBit32(value)) => Ok(value),
            _ => Err(unsupported(format!("a resource without {wanted:?}"))),
        }
    }

    fn pointee(&self, pointer: u32) -> Result<u32> {
        id(self.definition(self.type_of(pointer)?)?, 1)
    }

    pub(super) fn memory(&mut self, line: &Instruction) -> Result<Vec<Slot>> {
        let result = line.result_id.unwrap_or(0);
        if line.class.opcode == Spv::Variable {
            return self.variable(line, result).map(|address| vec![address]);
        }
        let (pointer, address) = (id(line, 0)?, self.scalar(line, 0)?);
        let (ty, resource) = (
            self.pointee(pointer)?,
            self.resources.get(&pointer).and_then(|registers| registers.first()).copied(),
        );
        let is_packed =
            matches!(self.definition(ty)?.class.opcode, Spv::TypeInt | Spv::TypeFloat | Spv::TypeVector);
        match (line.class.opcode, resource) {
            (Spv::AccessChain | Spv::InBoundsAccessChain, _) => {
                self.resources.extend(resource.map(|register| (result, vec![register])));
                self.access_chain(line, ty, address, resource.is_some()).map(|address| vec![address])
            }
            (Spv::Load, Some(handle)) if self.size(ty)? == 0 => {
                self.resources.insert(result, vec![handle]);
                Ok(Vec::new())
            }
            (Spv::Load, Some(buffer)) if is_packed => {
                Ok((0..self.size(ty)?).map(|word| self.program.buffer_load(buffer, address, word)).collect())
            }
            (Spv::Store, Some(buffer)) if is_packed => {
                self.operand(line, 1)?
                    .into_iter()
                    .enumerate()
                    .for_each(|(word, from)| self.program.buffer_store(buffer, address, word, from));
                Ok(Vec::new())
            }
            (Spv::Load, None) => {
                let words = 0..self.size(ty)? as u32;
                let load = |word| {
                    let address = self.program.compute_with(alu::ADD, address, word);
                    self.program.produce(|to| Op::Load { to, address })
                };
                Ok(words.map(load).collect())
            }
            (Spv::Store, None) => {
                self.operand(line, 1).map(|value| self.store(address, &value)).map(|()| Vec::new())
            }
            _ => Err(unknown(line)),
        }
    }

    fn store(&mut self, address: Slot, value: &[Slot]) {
        for (word, &from) in (0..).zip(value) {
            let address = self.program.compute_with(alu::ADD, address, word);
            self.program.ops.push(Op::Store { address, from });
        }
    }

    fn variable(&mut self, line: &Instruction, variable: u32) -> Result<Slot> {
        let value = match line.operands.first() {
            Some(Operand::StorageClass(StorageClass::Function | StorageClass::Private)) => {
                self.operands_from(line, 1)?.concat()
            }
            Some(Operand::StorageClass(StorageClass::Input)) => self.built_in(variable)?,
            Some(Operand::StorageClass(
                StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::UniformConstant,
            )) => {
                let (binding, space) = (
                    self.number(variable, None, Decoration::Binding)?,
                    self.number(variable, None, Decoration::DescriptorSet)?,
                );
                let class = RegisterClass::ALL
                    .into_iter()
                    .rfind(|class| class.first_binding() <= binding)
                    .unwrap_or(RegisterClass::Constants);
                self.resources.insert(
                    variable,
                    vec![Register { class, index: binding - class.first_binding(), space }],
                );
                return Ok(self.program.constant(0));
            }
            _ => return Err(unknown(line)),
        };
        let address = self.program.allocate(self.size(self.pointee(variable)?)?, &[])?;
        self.store(address, &value);
        Ok(address)
    }

    fn built_in(&mut self, variable: u32) -> Result<Vec<Slot>> {
        let values = match self.decoration(variable, None, Decoration::BuiltIn) {
            Some(Operand::BuiltIn(BuiltIn::LocalInvocationIndex)) => vec![SystemValue::GroupIndex],
            Some(Operand::BuiltIn(BuiltIn::LocalInvocationId)) => {
                (0..3).map(SystemValue::GroupThread).collect()
            }
            Some(Operand::BuiltIn(BuiltIn::WorkgroupId)) => (0..3).map(SystemValue::Group).collect(),
            Some(Operand::BuiltIn(BuiltIn::GlobalInvocationId)) => {
                (0..3).map(SystemValue::DispatchThread).collect()
            }
            Some(Operand::BuiltIn(BuiltIn::SubgroupLocalInvocationId)) => vec![SystemValue::Lane],
            Some(Operand::BuiltIn(BuiltIn::SubgroupSize)) => vec![SystemValue::WaveSize],
            other => return Err(unsupported(format!("the input {other:?}"))),
        };
        Ok(values.into_iter().map(|value| self.program.system(value)).collect())
    }

    fn access_chain(
        &mut self,
        line: &Instruction,
        mut ty: u32,
        mut address: Slot,
        in_buffer: bool,
    ) -> Result<Slot> {
        for step in 1..line.operands.len() {
            let whole = self.definition(ty)?;
            if whole.class.opcode == Spv::TypeStruct {
                let member = self.constant(id(line, step)?)?;
                let before = if in_buffer {
                    self.number(ty, Some(member), Decoration::Offset)?
                } else {
                    self.part(ty, member as usize)?.1 as u32
                };
                (ty, address) =
                    (id(whole, member as usize)?, self.program.compute_with(alu::ADD, address, before));
                continue;
            }
            let stride = match (in_buffer, whole.class.opcode) {
                (false, _) => self.size(id(whole, 0)?)? as u32,
                (true, Spv::TypeVector) => 4,
                (true, _) => self.number(ty, None, Decoration::ArrayStride)?,
            };
            let (index, stride) = (self.scalar(line, step)?, self.program.constant(stride));
            (ty, address) = (id(whole, 0)?, self.program.compute(alu::MAD, &[index, stride, address]));
        }
        Ok(address)
    }
}
