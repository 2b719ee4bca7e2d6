//! Where a snippet meets the core: the values that it takes, and the outputs that it writes.

use hlsl::syntax::{Expr, Item, Path};
use hlsl::{Member, Scalar, Type};

use super::expansion::{Expansion, Stop};
use crate::access::leaves;
use crate::program::THREAD;
use crate::resources::Name;

/// So many scalars and vectors of a larger value are stored.
const MOST_LEAVES: usize = 4;

impl Expansion<'_, '_, '_> {
    /// A builtin type, one of the core's structs, or a struct of plain members that the snippet has declared.
    fn named(&self, name: &str) -> Result<Type, Stop> {
        self.resolve(&name.into()).ok_or_else(|| Stop::Mistake(format!("`{name}` is no known type")))
    }

    fn resolve(&self, path: &Path) -> Option<Type> {
        let of_core = || self.generator.types.structs.iter().find(|ty| ty.to_string() == path.name).cloned();
        let element = Type::builtin(&path.name).or_else(of_core).or_else(|| self.own_struct(&path.name))?;
        path.dimensions.iter().rev().try_fold(element, |ty, length| Some(ty.array(length.number()?)))
    }

    fn own_struct(&self, name: &str) -> Option<Type> {
        let is_declared_in = |text: &&String| {
            text.starts_with("struct ")
                && text.split('{').next().is_some_and(|head| head.split(' ').any(|word| word == name))
        };
        // A struct comes before those that name it as their base.
        let text = self.hoisted.globals.iter().find(is_declared_in)?;
        let Item::Struct(definition) = hlsl::syntax::parse(text).ok()?.items.into_iter().next()? else {
            return None;
        };
        let mut members = Vec::new();
        if let Some(base) = &definition.base {
            members.push(Member::new("", self.resolve(base)?));
        }
        for member in &definition.members {
            members.push(Member::new(&member.declarator.name, self.resolve(&member.declarator.ty)?));
        }
        Some(Type::structure(name, members))
    }

    /// The name of a type of the core that is no array, no enum and no template's instance.
    pub(super) fn data_type(&mut self, is_stored: bool) -> String {
        let fits_buffer = self.generator.typed_buffer_test();
        let packing = hlsl::Packing::structured(&self.generator.dialect.flags);
        let ty = self.generator.type_where(|ty| {
            let is_named =
                !matches!(ty, Type::Array(..)) && ty.path().arguments.is_empty() && ty.is_regular();
            let has_whole_words = || packing.pack(ty).size.is_multiple_of(4);
            is_named && (!is_stored || (fits_buffer(ty) && has_whole_words()))
        });
        ty.to_string()
    }

    /// An expression of this type, in parentheses. Nothing runs it before its guards are chosen, so it gets them all.
    pub(super) fn value(&mut self, ty: &str) -> Result<String, Stop> {
        let ty = self.named(ty)?;
        Ok(self.value_of(&ty))
    }

    fn value_of(&mut self, ty: &Type) -> String {
        let is_hoisted = self.is_hoisted;
        let generator = &mut *self.generator;
        let out_of_scope = if is_hoisted { std::mem::take(&mut generator.variables) } else { Vec::new() };
        let mut value = generator.within(
            |context| {
                context.may_call = false;
                context.waves_allowed = false;
                context.in_main &= !is_hoisted;
                // FXC takes no derivative here.
                context.nesting += 1;
            },
            |generator| {
                let depth = generator.entropy.pick([0, 0, 1]);
                generator.exact_value(ty, depth)
            },
        );
        generator.variables.extend(out_of_scope);
        generator.guards.apply_all(&mut value);
        format!("({value})")
    }

    /// Statements that give each scalar and vector of `place` a value.
    pub(super) fn fill(&mut self, ty: &str, place: &str) -> Result<String, Stop> {
        let mut text = String::new();
        for (leaf, ty) in leaves(Expr::name(place), &self.named(ty)?) {
            text += &format!("{leaf} = {}; ", self.value_of(&ty));
        }
        Ok(text)
    }

    /// A `float` that depends on each scalar and vector of `value`.
    pub(super) fn sum(&self, ty: &str, value: &str) -> Result<String, Stop> {
        let terms =
            leaves(Expr::name(value), &self.named(ty)?).into_iter().map(|(leaf, ty)| match ty.size() {
                1 => format!("float({leaf})"),
                _ => format!("float({leaf}.y)"),
            });
        Ok(format!("({})", terms.collect::<Vec<_>>().join(" + ")))
    }

    /// A block that stores `value`, or some parts of it, in the thread's share of an output.
    pub(super) fn output(&mut self, ty: &str, value: &str) -> Result<String, Stop> {
        let name = self.generator.fresh_name("result");
        let mut text = format!("{{ {ty} {name} = {value}; ");
        let mut parts = leaves(Expr::name(name), &self.named(ty)?);
        for _ in 0..parts.len().min(MOST_LEAVES) {
            let (leaf, ty) = parts.remove(self.generator.entropy.range(0..=parts.len() as u32 - 1) as usize);
            let (kind, width) = ty.numeric().unwrap_or((Scalar::Uint, 1));
            let words = Scalar::Uint.times(width);
            let bits = match kind {
                _ if kind.is_float() => format!("asuint(({}){leaf})", Scalar::Float.times(width)),
                _ if kind.bits() == 64 => format!("({words}){leaf} + 3u * ({words})({leaf} >> 32)"),
                _ => format!("({words}){leaf}"),
            };
            text += &self.store(&bits, width);
        }
        Ok(text + "}")
    }

    /// Once the share is full it starts again. A compiler must still compute what is overwritten.
    fn store(&mut self, words: &str, width: u8) -> String {
        let (share, bytes) = (Name::Results.share(), 4 * u32::from(width));
        let buffer = self.generator.resources.global(Name::Results);
        let filled = self.generator.resources.filled.entry(Name::Results).or_default();
        let first = if *filled + bytes <= share { *filled } else { 0 };
        *filled = first + bytes;
        format!(
            "{buffer}.{}({THREAD} * {share}u + {first}u, {words}); ",
            crate::buffer::sized("Store", width)
        )
    }
}
