//! The program as a whole, and its entry point.

use hlsl::Type;
use hlsl::syntax::{Block, Declarator, Expr, ExprKind, Function, Item, Module, Variable};

use crate::Feature;
use crate::expression::Want;
use crate::observe::CHECKSUM;
use crate::ray::shader_attribute;
use crate::resources::Name;
use crate::state::{Context, Generator, Home};
use crate::wave::WaveMode;

/// The thread's number in the whole dispatch. With one group, it is the entry point's `SV_GroupIndex`.
pub(crate) const THREAD: &str = "id";

impl Generator<'_, '_> {
    pub fn program(&mut self) -> Module {
        self.static_variable(CHECKSUM.into(), &Type::UINT, Expr::uint(1));
        self.type_declarations();
        self.memory_declarations();
        if self.entropy.percent(25) || self.sometimes(Feature::Functions, 30) {
            let (name, ty) = (self.fresh_name("g"), self.any_type());
            let first = self.constant(&ty);
            self.static_variable(name, &ty, first);
        }
        // This one's methods can use the memory.
        if self.sometimes(Feature::Functions, 40) {
            self.struct_declaration();
        }
        for _ in 0..self.entropy.range(0..=3) {
            self.function_item();
        }
        self.hit_and_miss_shaders();
        let main = self.main();
        self.items.push(Item::Function(main));
        self.dialect.draw_spirv_target(&mut self.entropy, self.resources.uses(Name::Scene));
        self.dialect.mark_if_wide();
        Module { items: [self.resources.declarations(), std::mem::take(&mut self.items)].concat() }
    }

    fn constant(&mut self, ty: &Type) -> Expr {
        match Want::like(ty, 0) {
            Some(want) => self.literal(want),
            None if ty.is_regular() => {
                ExprKind::List(ty.parts().iter().map(|part| self.constant(part)).collect()).into()
            }
            None => Expr::int(0).cast(ty),
        }
    }

    fn static_variable(&mut self, name: String, ty: &Type, first: Expr) {
        let (path, constant) = (self.spelled(ty), name != CHECKSUM && self.entropy.percent(25));
        self.items.push(Item::Static(Variable { constant, ..Variable::new(path, &name, first) }));
        self.declare_in(Home::Static, &name, ty, !constant);
    }

    fn main(&mut self) -> Function {
        (self.fuel, self.cost, self.used_waves) = (self.entropy.range(3..=20), 1, false);
        let result = if self.dialect.is_pixel() { hlsl::Scalar::Float.times(4) } else { Type::Void };
        self.context = Context { in_main: true, ..Context::function(result, false, true) };
        self.variables.append(&mut self.memory.for_main);
        self.declare(THREAD, &Type::UINT, false);
        let parameters = if self.dialect.is_pixel() {
            self.pixel_parameters()
        } else if !self.dialect.has_groups() {
            Vec::new()
        } else {
            self.thread_id_parameters()
        };
        let sums_across_waves = self.waves == Some(WaveMode::Recorded) && self.entropy.percent(25);
        self.memory.has_barriers |= sums_across_waves;
        let mut body = Vec::new();
        if self.waves == Some(WaveMode::Recorded) {
            self.resources.global(Name::LaneLayout);
            body.push(hlsl::layout_record(THREAD));
        }
        body.append(&mut self.memory.prologue);
        for ty in [Type::UINT, self.numeric_type(), self.any_type()] {
            self.declaration(&ty, false, &mut body);
        }
        body.extend(self.statements(self.fuel / 2));
        if sums_across_waves {
            body.extend(self.reduction_across_waves());
        }
        // A function that nothing calls would test only the parser.
        for position in (0..self.callees.len()).rev() {
            if !self.callees[position].is_called {
                body.extend(self.call_of(position));
            }
        }
        body.extend(self.statements(self.fuel));
        body.extend(self.uses_of_idle_features());
        body.extend(self.tally_results());
        body.extend(self.final_stores());
        body.extend(self.last_snippets());
        if self.dialect.is_pixel() {
            self.pixel_entry_point(parameters, body)
        } else if self.dialect.is_library() {
            self.ray_generation_shader(body)
        } else {
            self.compute_entry_point(parameters, body)
        }
    }

    /// Something for each of the program's feature sets that chance may not have brought in.
    fn uses_of_idle_features(&mut self) -> Block {
        let want = Want::new(self.number_kind(), self.width(), 1);
        let reads_texture =
            [Name::Colors, Name::Labels, Name::Depths].into_iter().any(|name| self.resources.uses(name));
        let wave = (!self.used_waves).then(|| self.wave_operation(want)).flatten();
        let texel = (!reads_texture).then(|| self.texture_read(want)).flatten();
        let mut block: Block = wave
            .into_iter()
            .chain(texel)
            .chain(self.pixel_operation(want))
            .map(|value| self.declaration_of(&want.ty(), value))
            .collect();
        if self.dialect.has(Feature::BuiltinStructs)
            && self.variables.iter().all(|variable| variable.ty != Type::ray_desc())
        {
            self.declaration(&Type::ray_desc(), false, &mut block);
        }
        if !self.resources.uses(Name::Scene) {
            block.extend(self.trace_ray().or_else(|| self.ray_query()).into_iter().flatten());
        }
        block.extend(self.sometimes(Feature::Matrices, 40).then(|| self.square_matrix_operation()).flatten());
        block.extend([self.memory_read(), self.templated_store()].into_iter().flatten().flatten());
        block
    }

    fn ray_generation_shader(&self, mut body: Block) -> Function {
        let thread = Expr::call("DispatchRaysIndex", []).member("x");
        body.insert(0, Variable::new(Type::UINT, THREAD, thread).into());
        Function {
            attributes: vec![shader_attribute("raygeneration")],
            ..Function::new(Declarator::new(Type::Void, "main"), Vec::new(), body)
        }
    }
}
