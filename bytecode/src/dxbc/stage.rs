//! The registers through which a graphics stage gets its inputs, and gives its outputs.

use super::Number::Integer;
use super::decode::{Operand, Signed};
use super::{Lowering, malformed};
use crate::program::Slot;
use crate::stage::{Input, Number};
use crate::{Result, alu, unsupported};

impl Lowering {
    pub(super) fn input(&mut self, operand: &Operand, component: usize) -> Result<Slot> {
        let (vertex, register) = match (operand.file, &operand.indices[..]) {
            (11, _) => return Ok(self.program.system_input("SV_PRIMITIVEID0")),
            (35, _) => return Ok(self.program.system_input("SV_COVERAGE0")),
            (37, _) => return Ok(self.program.system_input("SV_GSINSTANCEID0")),
            (28, _) => {
                let location = Input::plain("SV_DOMAINLOCATION0", Number::Float(32));
                return Ok(self.program.stage_input(&[], location, component));
            }
            (_, [(register, None)]) => (None, *register),
            (_, [(first, relative), (register, None)]) => {
                let moved = relative.as_ref().map(|relative| self.read(relative, 0, Integer)).transpose()?;
                let moved = moved.unwrap_or_else(|| self.program.constant(0u32));
                (Some(self.program.compute_with(alu::ADD, moved, *first)), *register)
            }
            _ => return Err(unsupported("an index among inputs")),
        };
        let signature = if operand.file == 27 { &self.patch_constants } else { &self.inputs };
        let Some(Signed { semantic, component, is_float }) = signature.get(&(register, component)) else {
            return Ok(self.program.slot());
        };
        let number = if *is_float { Number::Float(32) } else { Number::Unsigned(32) };
        let input = Input { semantic, number, flat: self.flat_inputs.contains(&register), vertex };
        let value = self.program.stage_input(&self.semantics, input, *component);
        // In DXBC, `true` has all bits set.
        Ok(if semantic == "SV_ISFRONTFACE0" { self.program.compute(alu::NEGATE, &[value]) } else { value })
    }

    pub(super) fn output(&mut self, operand: &Operand, component: usize, from: Slot) -> Result<()> {
        match (operand.file, &operand.indices[..]) {
            (2, [(register, None)]) => match self.outputs.get(&(*register, component)) {
                Some(signed) => self.program.store_output(&signed.semantic, signed.component, from),
                None => Ok(()),
            },
            (2, [_]) => Err(unsupported("an index among outputs")),
            (15, []) => self.program.store_output("SV_COVERAGE0", 0, from),
            (41, []) => self.program.store_output("SV_STENCILREF0", 0, from),
            (_, []) => self.program.store_output("SV_DEPTH0", 0, from),
            _ => Err(malformed()),
        }
    }
}
