//! Variables in constant buffers, structured buffers and `groupshared` memory.
//!
//! Each thread writes only its own element, and reads another's only between two barriers.

use hlsl::syntax::{BinaryOp, Block, Declarator, Expr, Item, Path, Stmt, Variable};
use hlsl::{Construct, Order, Packing, ResourceKind, Scalar, Type};
use model::{Buffer, Content, RegisterClass};

use crate::Feature;
use crate::access::Access;
use crate::contents::{Plan, Recipe};
use crate::program::THREAD;
use crate::state::{self, Generator, Home};

/// A static copy of the thread's index, for functions.
const OWN_THREAD: &str = "ownThread";
/// Even with 64 bits each and some padding, so many fit into the 32 KiB that a group has.
const MAX_SHARED_SCALARS: u32 = 2048;

#[derive(Default)]
pub(crate) struct Memory {
    /// Whether functions use writable memory too.
    pub in_functions: bool,
    /// If so, no thread may leave `main` early.
    pub has_barriers: bool,
    /// What `main` does first, to initialize it.
    pub prologue: Block,
    /// The variables that only `main` sees.
    pub for_main: Vec<state::Variable>,
    /// Arrays that all threads update atomically.
    pub tallies: Vec<crate::atomic::Tally>,
}

pub(crate) fn barrier() -> Stmt {
    Expr::call("GroupMemoryBarrierWithGroupSync", []).into()
}

impl Generator<'_, '_> {
    fn own_thread(&self) -> Expr {
        Expr::name(if self.context.in_main { THREAD } else { OWN_THREAD })
    }

    /// The thread's own element of a variable in this `home`.
    pub fn own_element(&self, name: Expr, home: Home) -> Expr {
        let thread = self.own_thread();
        name.index(if home == Home::Shared { self.dispatch.index_in_group(thread) } else { thread })
    }

    pub fn memory_declarations(&mut self) {
        if self.sometimes(Feature::Memory, 60) || self.sometimes(Feature::BuiltinStructs, 25) {
            self.constant_buffer();
        }
        if !self.dialect.has(Feature::Memory) {
            return;
        }
        if self.entropy.percent(55) {
            let length = self.entropy.range(2..=3);
            self.structured_variable(Home::Table(length), length);
        }
        // A helper lane cannot read back what it writes.
        if self.dialect.is_pixel() {
            return;
        }
        let shared_by_all = self.variables.len();
        self.memory.in_functions = !self.dialect.is_library() && self.entropy.percent(40);
        if self.memory.in_functions {
            self.items.push(Item::Static(Variable::new(Type::UINT, OWN_THREAD, Expr::uint(0))));
            self.memory.prologue.push(Expr::name(OWN_THREAD).assign(None, Expr::name(THREAD)).into());
        }
        if self.entropy.percent(50) {
            self.structured_variable(Home::Slot, self.dispatch.threads());
        }
        if self.dialect.has_groups() && self.entropy.percent(50) && self.settings.has(Construct::Groupshared)
        {
            self.shared_variable();
        }
        self.tally_declarations();
        if !self.memory.in_functions {
            self.memory.for_main = self.variables.split_off(shared_by_all);
        }
    }

    /// Which types a constant buffer, a structured buffer or `groupshared` memory may hold.
    pub fn typed_buffer_test(&mut self) -> impl Fn(&Type) -> bool + use<> {
        // DXC's SPIR-V back end has these only by row, so few programs have them by column.
        let any_order = self.likes(Feature::Matrices, "integer columns", 10);
        let unstated =
            if self.dialect.flags.option("-Zpr").is_some() { Order::RowMajor } else { Order::ColumnMajor };
        let by_column = move |part: &Type| matches!(part, Type::Matrix(matrix) if !matrix.scalar.is_float() && matrix.order.unwrap_or(unstated) == Order::ColumnMajor);
        move |ty| ty.is_storable() && (any_order || !ty.holds(&by_column))
    }

    fn constant_buffer(&mut self) {
        let name = self.fresh_name("constants");
        let packing = Packing::constants(&self.dialect.flags);
        let is_typed = self.typed_buffer_test();
        let fits = |ty: &Type| is_typed(ty) && !packing.is_disputed(ty);
        let structs: Vec<Type> = self.types.structs.iter().filter(|ty| fits(ty)).cloned().collect();
        let whole = (self.dialect.flags.profile.at_least(5, 1) && self.entropy.percent(30))
            .then(|| self.entropy.choose(&structs))
            .flatten();
        let mut members = Vec::new();
        for _ in 0..if whole.is_some() { 0 } else { self.entropy.range(1..=4) } {
            members.push(hlsl::Member::new(self.fresh_name("c"), self.type_where(fits)));
        }
        let content = whole.clone().unwrap_or_else(|| Type::structure(name.as_str(), members.clone()));
        let plan = Plan::of(content, packing);
        let register = self.resources.add(
            &name,
            RegisterClass::Constants,
            Some(Recipe::Buffer { class: Content::Constants, plan, stride: None }),
        );
        let item = if let Some(ty) = whole {
            // The buffer itself is no struct to some compilers, so only its fields are variables.
            for field in ty.definition().map(|definition| definition.fields()).unwrap_or_default() {
                self.declare_in(Home::Constants, &format!("{name}.{}", field.name), &field.ty, false);
            }
            Item::Resource(Declarator::new(Path::applied("ConstantBuffer", [ty.path()]), name), register)
        } else {
            members
                .iter()
                .for_each(|member| self.declare_in(Home::Constants, &member.name, &member.ty, false));
            Item::Constants {
                name,
                register,
                members: members.iter().map(|member| self.member_declaration(member).declarator).collect(),
            }
        };
        self.items.push(item);
    }

    /// A type of which neighbours share no word.
    fn element_type(&mut self, test: impl Fn(&Type) -> bool) -> Type {
        let packing = Packing::structured(&self.dialect.flags);
        self.type_where(|ty| ty.is_storable() && packing.pack(ty).size.is_multiple_of(4) && test(ty))
    }

    fn structured_variable(&mut self, home: Home, length: u32) {
        let (writable, fits) = (home == Home::Slot, self.typed_buffer_test());
        // FXC keeps its own default order here, whatever the flags.
        let is_disputed = self.dialect.is_model_5() && self.dialect.flags.option("-Zpr").is_some();
        let fits =
            |ty: &Type| fits(ty) && !(is_disputed && ty.holds(&|part| matches!(part, Type::Matrix(_))));
        // FXC and DXC store different bits for `true`.
        let avoids_bool = writable && self.dialect.is_model_5();
        let ty = self.element_type(|ty| {
            // Some compilers lose an order that stands in the angle brackets.
            fits(ty)
                && fits(&ty.ordered(None))
                && !matches!(ty, Type::Array(..) | Type::Enum(_))
                && !(writable && ty.has_bit_fields())
                && !(avoids_bool && ty.scalars().contains(&Scalar::Bool))
        });
        // FXC takes no qualifier there.
        let ty = if self.dialect.is_model_5() { ty.ordered(None) } else { ty };
        let name = self.structured_buffer(if writable { "slots" } else { "table" }, &ty, length, writable);
        self.declare_in(home, &name, &ty, writable);
    }

    /// Declares one, and gives its name.
    pub fn structured_buffer(&mut self, prefix: &str, element: &Type, length: u32, writable: bool) -> String {
        let (name, packing) = (self.fresh_name(prefix), Packing::structured(&self.dialect.flags));
        let kind = ResourceKind::Buffer { writable, element: Some(element.clone()) };
        let class: fn(Buffer) -> Content = if writable { Content::RwBuffer } else { Content::Buffer };
        let recipe = Recipe::Buffer {
            class,
            plan: Plan::of(element.clone().array(length), packing),
            stride: Some(packing.pack(element).size),
        };
        let register = self.resources.add(&name, kind.class(), Some(recipe));
        self.items.push(Item::Resource(Declarator::new(kind.path(), &name), register));
        name
    }

    fn shared_variable(&mut self) {
        let fits = self.typed_buffer_test();
        let length = self.dispatch.group_size();
        let name = self.fresh_name("tile");
        let ty = self.element_type(|ty| fits(ty) && ty.size() as u32 * length <= MAX_SHARED_SCALARS);
        let declarator = Declarator::new(self.spelled(&ty.clone().array(length)), &name);
        self.items.push(Item::Shared(declarator));
        let first = self.within(
            |context| context.in_main = true,
            |generator| {
                generator.declare(THREAD, &Type::UINT, false);
                generator.value(&ty, 1)
            },
        );
        let own = self.dispatch.index_in_group(Expr::name(THREAD));
        self.memory.prologue.push(Expr::name(&name).index(own).assign(None, first).into());
        self.memory.has_barriers = self.entropy.percent(70);
        self.declare_in(Home::Shared, &name, &ty, true);
    }

    /// A local that starts as part of a variable in memory.
    pub fn memory_read(&mut self) -> Option<Block> {
        let (value, ty) = self.part(Access::Read, 65, state::Variable::is_in_memory)?;
        Some(vec![self.declaration_of(&ty, value)])
    }

    pub fn memory_write(&mut self) -> Option<Block> {
        let (place, ty) = self.part(Access::Write, 65, state::Variable::is_in_memory)?;
        Some(vec![place.assign(None, self.value(&ty, 2)).into()])
    }

    /// Each thread copies another's element of a `groupshared` array.
    pub fn exchange(&mut self) -> Option<Block> {
        let is_uniform = self.memory.has_barriers && self.context.in_main && self.context.nesting == 0;
        let tile =
            self.variables.iter().find(|variable| is_uniform && variable.home == Home::Shared)?.clone();
        let step = if self.entropy.percent(30) {
            self.scalar(Scalar::Uint, 0)
        } else {
            // A step of more than a few threads leads into another wave.
            let most = if self.entropy.percent(50) { self.dispatch.group_size().max(5) } else { 5 };
            Expr::uint(self.entropy.range(1..=most))
        };
        let other = Expr::name(THREAD)
            .binary(BinaryOp::Add, step)
            .binary(BinaryOp::Remainder, Expr::uint(self.dispatch.group_size()));
        Some(vec![barrier(), self.declaration_of(&tile.ty, Expr::name(&tile.name).index(other)), barrier()])
    }
}
