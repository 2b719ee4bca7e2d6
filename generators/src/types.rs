use hlsl::syntax::{Declarator, Item, StructDecl};
use hlsl::{Scalar, Type};

use crate::state::Generator;

/// The most scalars in one variable.
pub(crate) const MAX_SIZE: usize = 24;

impl Generator<'_, '_> {
    pub fn scalar_kind(&mut self) -> Scalar {
        self.entropy.pick([
            Scalar::Uint,
            Scalar::Uint,
            Scalar::Uint,
            Scalar::Int,
            Scalar::Int,
            Scalar::Float,
            Scalar::Float,
            Scalar::Bool,
        ])
    }

    pub fn number_kind(&mut self) -> Scalar {
        self.entropy.pick([Scalar::Uint, Scalar::Uint, Scalar::Int, Scalar::Float])
    }

    pub fn width(&mut self) -> u8 {
        self.entropy.pick([1, 1, 1, 1, 2, 3, 4])
    }

    pub fn numeric_type(&mut self) -> Type {
        self.scalar_kind().times(self.width())
    }

    /// Any type but an array.
    pub fn named_type(&mut self) -> Type {
        let structs = self.structs.clone();
        match self
            .entropy
            .percent(if self.builtin_structs { 30 } else { 15 })
            .then(|| self.entropy.choose(&structs))
        {
            Some(Some(structure)) => structure,
            _ => self.numeric_type(),
        }
    }

    pub fn any_type(&mut self) -> Type {
        let mut ty = self.named_type();
        for chance in [18, 15] {
            let length = self.entropy.range(1..=4);
            if !self.entropy.percent(chance) || ty.size() * length as usize > MAX_SIZE {
                break;
            }
            ty = ty.array(length);
        }
        ty
    }

    pub fn struct_declarations(&mut self) -> Vec<Item> {
        if self.builtin_structs {
            self.structs.push(Type::ray_desc());
        }
        (0..self.entropy.range(0..=2)).map(|_| self.struct_declaration()).collect()
    }

    fn struct_declaration(&mut self) -> Item {
        let (name, mut members, mut size) = (self.fresh_name("S"), Vec::new(), 0);
        for index in 0..self.entropy.range(1..=4) {
            let ty = self.any_type();
            size += ty.size();
            if size <= MAX_SIZE {
                members.push((format!("m{index}"), ty));
            }
        }
        let declarators = members.iter().map(|(name, ty)| Declarator::new(ty, name)).collect();
        self.structs.push(Type::structure(name.clone(), members));
        Item::Struct(StructDecl { name, members: declarators })
    }
}
