//! What the formats' pixel shaders have in common.

use crate::alu;
use crate::program::{Program, Slot, SystemValue, TextureReadKind, WaveOp};

/// The bit of a lane's number that a derivative steps along.
#[derive(Clone, Copy)]
pub(crate) enum Axis {
    X = 1,
    Y = 2,
}

impl Program {
    /// Always the fine one. Where a coarse one would differ, the source is not well defined.
    pub fn derivative(&mut self, axis: Axis, value: Slot) -> Slot {
        self.derivative_in(32, axis, value)
    }

    pub fn derivative_in(&mut self, bits: u32, axis: Axis, value: Slot) -> Slot {
        let bit = self.constant(axis as u32);
        let own = self.system(SystemValue::Lane);
        let lanes = [self.compute(alu::OR, &[own, bit]), self.compute(|o| o.raw[0] & !o.raw[1], &[own, bit])];
        let ends = lanes.map(|lane| self.wave(WaveOp::InWholeQuad(lane), bits, value));
        self.compute_in(bits, alu::FLOAT_SUBTRACT, &ends)
    }

    /// A sample whose gradients are its coordinate's.
    pub fn implicit_sample(
        &mut self,
        sampler: Slot,
        [u, v, ..]: [Slot; 4],
        bias: Option<Slot>,
    ) -> TextureReadKind {
        let gradients = [(Axis::X, u), (Axis::X, v), (Axis::Y, u), (Axis::Y, v)]
            .map(|(axis, value)| self.derivative(axis, value));
        TextureReadKind::Graded { sampler, gradients, bias: bias.unwrap_or_else(|| self.constant(0u32)) }
    }

    pub fn explicit_sample(&mut self, sampler: Slot, gradients: [Slot; 4]) -> TextureReadKind {
        TextureReadKind::Graded { sampler, gradients, bias: self.constant(0u32) }
    }
}
