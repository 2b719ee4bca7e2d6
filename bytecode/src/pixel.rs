//! What the formats' pixel shaders have in common.

use crate::program::{Location, Program, Slot, SystemValue, TextureReadKind, WaveOp};
use crate::{Result, alu, unsupported};

/// The bit of a lane's number that a derivative steps along.
#[derive(Clone, Copy)]
pub(crate) enum Axis {
    X = 1,
    Y = 2,
}

impl Program {
    /// Always the fine one. Where a coarse one would differ, the source is not well defined.
    pub fn derivative(&mut self, axis: Axis, value: Slot) -> Slot {
        let bit = self.constant(axis as u32);
        let own = self.system(SystemValue::Lane);
        let lanes = [self.compute(alu::OR, &[own, bit]), self.compute(|o| o.raw[0] & !o.raw[1], &[own, bit])];
        let ends = lanes.map(|lane| self.wave(WaveOp::InWholeQuad(lane), 32, value));
        self.compute(alu::FLOAT_SUBTRACT, &ends)
    }

    /// A sample whose gradients are its coordinate's.
    pub fn implicit_sample(
        &mut self,
        sampler: Slot,
        [u, v, _]: [Slot; 3],
        bias: Option<Slot>,
    ) -> TextureReadKind {
        let gradients = [(Axis::X, u), (Axis::X, v), (Axis::Y, u), (Axis::Y, v)]
            .map(|(axis, value)| self.derivative(axis, value));
        TextureReadKind::Graded { sampler, gradients, bias: bias.unwrap_or_else(|| self.constant(0u32)) }
    }

    pub fn explicit_sample(&mut self, sampler: Slot, gradients: [Slot; 4]) -> TextureReadKind {
        TextureReadKind::Graded { sampler, gradients, bias: self.constant(0u32) }
    }

    /// A component of the input that the code calls `semantic`, among `semantics`.
    pub fn pixel_input(
        &mut self,
        semantics: &[String],
        semantic: &str,
        component: usize,
        flat: bool,
    ) -> Result<Slot> {
        let value = match semantics.iter().position(|known| known == semantic) {
            Some(index) => SystemValue::Interpolant { index, component, flat },
            None if semantic == "SV_POSITION0" => SystemValue::Position(component),
            None => return Err(unsupported(format!("the input `{semantic}`"))),
        };
        Ok(self.system(value))
    }

    pub fn store_color(&mut self, component: usize, from: Slot) -> Result<()> {
        let first = self.color.map_or_else(|| self.allocate(4, &[]), Ok)?;
        self.color = Some(first);
        self.store(Location::Cell(first), component % 4, from);
        Ok(())
    }
}
