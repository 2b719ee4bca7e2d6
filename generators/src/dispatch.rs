//! The shape of a compute shader's groups, how many there are, and the entry point that goes with that.

use hlsl::Scalar::Uint;
use hlsl::Type;
use hlsl::syntax::{Attribute, BinaryOp, Block, Declarator, Expr, Function, Parameter, Variable};

use crate::Settings;
use crate::dialect::Dialect;
use crate::entropy::Entropy;
use crate::pixel::{PIXEL_NUMBERS, input};
use crate::program::THREAD;
use crate::state::Generator;
use crate::wave::WaveMode;

/// With several groups, the entry point's `SV_GroupIndex` has this name, and [`THREAD`] counts through them all.
const INDEX_IN_GROUP: &str = "groupIndex";
const GROUP: &str = "groupId";
const THREAD_IDS: [(&str, &str); 3] =
    [(GROUP, "SV_GroupID"), ("groupThread", "SV_GroupThreadID"), ("dispatchThread", "SV_DispatchThreadID")];

/// The sizes that real shaders have, and those that leave one thread over from whole waves.
const LARGE_SHAPES: [[u32; 3]; 16] = [
    [32, 1, 1],
    [8, 4, 1],
    [33, 1, 1],
    [11, 3, 1],
    [64, 1, 1],
    [64, 1, 1],
    [8, 8, 1],
    [4, 4, 4],
    [65, 1, 1],
    [65, 1, 1],
    [5, 1, 13],
    [128, 1, 1],
    [128, 1, 1],
    [8, 4, 4],
    [256, 1, 1],
    [16, 16, 1],
];

pub(crate) struct Dispatch {
    pub shape: [u32; 3],
    pub groups: [u32; 3],
    /// The size at which the program should run.
    pub wave_size: Option<u32>,
    /// Whether a `[WaveSize]` attribute demands that size.
    pub requires_wave_size: bool,
}

impl Dispatch {
    pub fn draw(
        entropy: &mut Entropy<'_, '_>,
        settings: &Settings,
        dialect: &Dialect,
        waves: Option<WaveMode>,
    ) -> Self {
        let mut dispatch = Self { shape: [1; 3], groups: [1; 3], wave_size: None, requires_wave_size: false };
        if dialect.is_pixel() {
            dispatch.shape[0] = PIXEL_NUMBERS;
        }
        if let Some(stage) = dialect.stage {
            dispatch.shape[0] = stage.draw_threads(entropy);
        }
        if dialect.is_pixel() || dialect.is_library() || dialect.stage.is_some() {
            return dispatch;
        }
        // The interpreters' time grows with the threads, and only waves and barriers gain from many.
        dispatch.shape = match waves {
            Some(WaveMode::Recorded) if entropy.percent(40) => entropy.pick(LARGE_SHAPES),
            Some(WaveMode::Recorded) => [entropy.pick([8, 8, 16, 4, 12, 7, 19, 24]), 1, 1],
            Some(WaveMode::Independent) => [entropy.pick([4, 4, 3]), 1, 1],
            None if entropy.percent(5) => entropy.pick(LARGE_SHAPES),
            None if entropy.percent(15) => entropy.pick([[2, 2, 1], [1, 3, 1], [2, 1, 3], [2, 2, 2]]),
            None => [entropy.pick([1, 2, 4, 4, 8]), 1, 1],
        };
        // Each group would write its record of the lane layout to the same place.
        if waves != Some(WaveMode::Recorded) && dispatch.group_size() <= 65 && entropy.percent(20) {
            dispatch.groups = entropy.pick([[2, 1, 1], [3, 1, 1], [1, 2, 1], [2, 1, 2]]);
        }
        if waves.is_some() {
            let required = &settings.required_wave_sizes;
            dispatch.requires_wave_size =
                dialect.has_model_6(6) && !required.is_empty() && entropy.percent(20);
            let sizes = if dispatch.requires_wave_size { required } else { &settings.wave_sizes };
            // The most telling size makes a few full waves.
            let threads = dispatch.group_size();
            let weight =
                |&size: &u32| if (threads / 4..=threads.next_power_of_two()).contains(&size) { 4 } else { 1 };
            dispatch.wave_size =
                entropy.weighted(&Vec::from_iter(sizes.iter().map(weight))).map(|at| sizes[at]);
        }
        dispatch
    }

    pub fn group_size(&self) -> u32 {
        self.shape.iter().product()
    }

    /// Of all groups together.
    pub fn threads(&self) -> u32 {
        self.group_size() * self.groups.iter().product::<u32>()
    }

    fn has_several_groups(&self) -> bool {
        self.groups != [1; 3]
    }

    /// Compute shaders have quads only in a row of them.
    pub fn has_quads(&self) -> bool {
        matches!(self.shape, [width, 1, 1] if width.is_multiple_of(4))
    }

    /// The `SV_GroupIndex` of the thread with this number.
    pub fn index_in_group(&self, thread: Expr) -> Expr {
        if self.has_several_groups() {
            thread.binary(BinaryOp::Remainder, Expr::uint(self.group_size()))
        } else {
            thread
        }
    }
}

impl Generator<'_, '_> {
    /// Declares the ids of the thread that `main` takes, beside its index.
    pub fn thread_id_parameters(&mut self) -> Vec<Parameter> {
        let mut parameters = Vec::new();
        let is_plain_row = self.dispatch.shape[1..] == [1, 1] && !self.dispatch.has_several_groups();
        for (name, semantic) in THREAD_IDS {
            let is_needed = name == GROUP && self.dispatch.has_several_groups();
            if is_needed || self.entropy.percent(if is_plain_row { 5 } else { 60 }) {
                let ty = Uint.times(if is_needed { 3 } else { self.entropy.pick([3, 3, 3, 2, 1]) });
                self.declare(name, &ty, false);
                parameters.push(input(ty, name, semantic));
            }
        }
        parameters
    }

    pub fn compute_entry_point(&self, mut parameters: Vec<Parameter>, mut body: Block) -> Function {
        let dispatch = &self.dispatch;
        let mut index = THREAD;
        if dispatch.has_several_groups() {
            index = INDEX_IN_GROUP;
            let mut number = Expr::name(INDEX_IN_GROUP);
            let mut stride = dispatch.group_size();
            for (axis, count) in
                ["x", "y", "z"].into_iter().zip(dispatch.groups).filter(|&(_, count)| count > 1)
            {
                let before = Expr::name(GROUP).member(axis).binary(BinaryOp::Multiply, Expr::uint(stride));
                number = number.binary(BinaryOp::Add, before);
                stride *= count;
            }
            body.insert(0, Variable::new(Type::UINT, THREAD, number).into());
        }
        parameters.insert(0, input(Type::UINT, index, "SV_GroupIndex"));
        let mut attributes = vec![Attribute::new("numthreads", &dispatch.shape)];
        if let Some(size) = dispatch.wave_size.filter(|_| dispatch.requires_wave_size) {
            attributes.push(Attribute::new("WaveSize", &[size]));
        }
        Function { attributes, ..Function::new(Declarator::new(Type::Void, "main"), parameters, body) }
    }
}
