//! Loads and stores by byte address.

use hlsl::syntax::{BinaryOp, Block, Expr, ExprKind, Literal, Path, Stmt, StmtKind, Variable};
use hlsl::{Packing, Scalar, Type};

use crate::Feature;
use crate::access::Access;
use crate::program::THREAD;
use crate::resources::Name;
use crate::state::Generator;

/// Loads start in the first this many words of `words` and `reals`.
const LOAD_STARTS: u32 = 28;
pub(crate) const INPUT_WORDS: u32 = LOAD_STARTS + 4;

/// How many values of each type `packed` holds, and its greatest size in bytes.
const PACKED_COPIES: u32 = 2;
const MAX_PACKED_BYTES: u32 = 1024;

pub(crate) fn sized(verb: &str, width: u8) -> String {
    if width == 1 { verb.into() } else { format!("{verb}{width}") }
}

/// In a structured buffer of words, the one that is so many `words` past a byte address.
fn word_at(buffer: &Expr, address: &Expr, words: u8) -> Expr {
    let first = match &address.kind {
        &ExprKind::Literal(Literal::Integer(bytes, _)) => {
            return buffer.clone().index(Expr::uint(bytes as u32 / 4 + u32::from(words)));
        }
        _ => address.clone().binary(BinaryOp::Divide, Expr::uint(4)),
    };
    buffer.clone().index(if words == 0 {
        first
    } else {
        first.binary(BinaryOp::Add, Expr::uint(words.into()))
    })
}

impl Generator<'_, '_> {
    pub fn buffer_load(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        let Some((kind @ (Scalar::Uint | Scalar::Int | Scalar::Float), width)) = ty.numeric() else {
            return self.packed_load(ty, depth);
        };
        // Any word is an integer, but only some are floats that can be compared.
        let buffer = self.resource(if kind == Scalar::Float { Name::Reals } else { Name::Words });
        let address = self.load_address(depth);
        if self.has_templated_access() && self.entropy.percent(25) {
            return Some(buffer.method(Path::applied("Load", [ty.path()]), [address]));
        }
        let words = match width {
            _ if self.settings.has_byte_addresses() => buffer.method(sized("Load", width), [address]),
            1 => word_at(&buffer, &address, 0),
            _ => Expr::call(Scalar::Uint.times(width), (0..width).map(|at| word_at(&buffer, &address, at))),
        };
        Some(if kind == Scalar::Uint { words } else { Expr::call(format!("as{kind}"), [words]) })
    }

    fn load_address(&mut self, depth: u32) -> Expr {
        let word = match self.entropy.range(0..=3) {
            1 | 2 if self.context.in_main => match LOAD_STARTS.checked_sub(self.dispatch.threads()) {
                Some(room) => {
                    Expr::name(THREAD).binary(BinaryOp::Add, Expr::uint(self.entropy.range(0..=room)))
                }
                None => Expr::name(THREAD)
                    .binary(BinaryOp::Remainder, Expr::uint(self.entropy.pick([13, 23, 29]))),
            },
            3 if depth > 0 => self.varying_uint(depth - 1).binary(BinaryOp::And, Expr::uint(15)),
            _ => return Expr::uint(self.entropy.range(0..=LOAD_STARTS) * 4),
        };
        word.binary(BinaryOp::Multiply, Expr::uint(4))
    }

    fn has_templated_access(&self) -> bool {
        self.dialect.has_model_6(0) && self.settings.has_byte_addresses()
    }

    /// Whether `Load<T>` and `Store<T>` take it.
    fn is_templatable(&self, ty: &Type) -> bool {
        let laid_out = ty.numeric().is_some() || self.dialect.direct3d_layout;
        self.has_templated_access() && laid_out && ty.is_storable() && !matches!(ty, Type::Array(..))
    }

    fn packed_load(&mut self, ty: &Type, depth: u32) -> Option<Expr> {
        // Every DXC transposes these in DXIL. That would hide other faults, so few programs have them.
        if matches!(ty, Type::Matrix(_)) && !self.likes(Feature::Matrices, "bare matrix loads", 10) {
            return None;
        }
        let (ty, packing) = (ty.ordered(None), Packing::structured(&self.dialect.flags));
        let copies = self.is_templatable(&ty).then(|| ty.clone().array(PACKED_COPIES))?;
        let plan = &mut self.resources.packed;
        let first = plan
            .start_of(&copies)
            .or_else(|| (plan.bytes < MAX_PACKED_BYTES).then(|| plan.append(copies, packing)))?;
        let size = packing.pack(&ty).size;
        let address = if depth > 0 && self.entropy.percent(60) {
            let by_name =
                ty.definition().is_some() && ty.path().arguments.is_empty() && self.entropy.percent(30);
            let size =
                if by_name { Expr::call("sizeof", [Expr::name(ty.path().name)]) } else { Expr::uint(size) };
            let copy = self.varying_uint(depth - 1).binary(BinaryOp::Remainder, Expr::uint(PACKED_COPIES));
            copy.binary(BinaryOp::Multiply, size).binary(BinaryOp::Add, Expr::uint(first))
        } else {
            Expr::uint(first + size * self.entropy.range(0..=PACKED_COPIES - 1))
        };
        Some(self.resource(Name::Packed).method(Path::applied("Load", [ty.path()]), [address]))
    }

    pub fn output_has_room(&self, words: u32) -> bool {
        self.resources.filled.get(&Name::Output).unwrap_or(&0) + 4 * words <= Name::Output.share()
    }

    /// The address of unused bytes in the thread's share of an output. `None` once that is full.
    fn reserve(&mut self, output: Name, bytes: u32, alignment: u32) -> Option<Expr> {
        let filled = self.resources.filled.entry(output).or_default();
        let first =
            Some(filled.next_multiple_of(alignment)).filter(|first| first + bytes <= output.share())?;
        *filled = first + bytes;
        Some(
            Expr::name(THREAD)
                .binary(BinaryOp::Multiply, Expr::uint(output.share()))
                .binary(BinaryOp::Add, Expr::uint(first)),
        )
    }

    pub fn store_words(&mut self, output: Name, words: Expr, width: u8) -> Option<Stmt> {
        let address = self.reserve(output, 4 * u32::from(width), 4)?;
        let buffer = self.resources.global(output);
        if self.settings.has_byte_addresses() {
            return Some(buffer.method(sized("Store", width), [address, words]).into());
        } else if width == 1 {
            return Some(word_at(&buffer, &address, 0).assign(None, words).into());
        }
        let name = self.fresh_name("stored");
        let mut block = vec![Variable::new(Scalar::Uint.times(width), &name, words).into()];
        for (at, component) in (0..width).zip(["x", "y", "z", "w"]) {
            block.push(
                word_at(&buffer, &address, at).assign(None, Expr::name(&name).member(component)).into(),
            );
        }
        Some(StmtKind::Block(block).into())
    }

    /// `Store<T>` of a variable's part, often straight from other memory.
    pub fn templated_store(&mut self) -> Option<Block> {
        let from_memory =
            (self.context.in_main && self.dialect.has(Feature::Memory)).then(|| self.entropy.percent(40))?;
        let (value, ty) = self.part(Access::Read, 35, |variable| variable.is_in_memory() == from_memory)?;
        let ty = Some(ty.ordered(None)).filter(|ty| self.is_templatable(ty) && !ty.has_bit_fields())?;
        let alignment = ty.scalars().into_iter().map(Scalar::bits).max()? / 8;
        let address =
            self.reserve(Name::Records, Packing::structured(&self.dialect.flags).pack(&ty).size, alignment)?;
        Some(vec![
            self.resources
                .global(Name::Records)
                .method(Path::applied("Store", [ty.path()]), [address, value])
                .into(),
        ])
    }
}
