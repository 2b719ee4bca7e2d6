//! Ray queries, and the shaders of a ray-tracing library.

use hlsl::syntax::{
    Argument, Attribute, BinaryOp, Block, Declarator, Direction, Expr, ExprKind, Function, Item, Parameter,
    Path, StmtKind, StructDecl, Variable,
};
use hlsl::{Scalar, Type};

use crate::Feature;
use crate::access::{Access, holds};
use crate::call::Slot;
use crate::guard::{Guard, Limit};
use crate::resources::Name;
use crate::state::{Context, Generator, Home};
use crate::types::MAX_SIZE;

pub(crate) fn shader_attribute(stage: &str) -> Attribute {
    Attribute { name: "shader".into(), arguments: vec![Argument::Text(stage.into())], doubled: false }
}

impl Generator<'_, '_> {
    pub fn payload_declaration(&mut self) {
        let (name, qualified) = (self.fresh_name("Payload"), self.dialect.has_model_6(7));
        let members =
            self.members(MAX_SIZE / 2, |ty| !qualified || !ty.holds(&|part| part.definition().is_some()));
        let mut definition = StructDecl {
            name: name.clone(),
            members: members.iter().map(|member| self.member_declaration(member)).collect(),
            ..StructDecl::default()
        };
        if qualified {
            let stages = || {
                ["caller", "closesthit", "miss", "anyhit"].map(|stage| Argument::Word(stage.into())).into()
            };
            definition.attributes.push(Attribute::new("raypayload", &[]));
            for member in &mut definition.members {
                member.access = ["read", "write"]
                    .map(|name| Attribute { name: name.into(), arguments: stages(), doubled: false })
                    .into();
            }
        }
        self.items.push(Item::Struct(definition));
        let payload = Type::structure(name, members);
        self.types.structs.push(payload.clone());
        self.types.payload = Some(payload);
    }

    pub fn hit_and_miss_shaders(&mut self) {
        let Some(payload) = self.types.payload.clone() else { return };
        let slots =
            [Slot::new(Direction::InOut, payload), Slot::new(Direction::In, Type::triangle_attributes())];
        for (stage, count) in [("miss", 1), ("closesthit", 2)] {
            if self.entropy.percent(60) {
                let name = self.fresh_name("on");
                let shader =
                    self.function(&name, &slots[..count], Context::function(Type::Void, false, false), 5);
                self.items
                    .push(Item::Function(Function { attributes: vec![shader_attribute(stage)], ..shader }));
            }
        }
    }

    /// Declares a ray that is valid and passes clear of the scene's edges, and gives its name.
    fn sound_ray(&mut self, block: &mut Block) -> Expr {
        let mut origin: Vec<Expr> = [0.25, 0.125]
            .map(|within| {
                self.varying_uint(0)
                    .binary(BinaryOp::And, Expr::uint(3))
                    .cast(Type::FLOAT)
                    .binary(BinaryOp::Add, Expr::float(within))
            })
            .into();
        origin.push(Expr::float(0.5));
        let direction =
            Expr::call("float3", [0.0, 0.0, self.entropy.pick([1.0, 2.0, -1.0])].map(Expr::float));
        let parts = vec![
            Expr::call("float3", origin),
            Expr::float(self.entropy.pick([0.0, 1.0])),
            direction,
            Expr::float(self.entropy.pick([9.0, 2.0])),
        ];
        let name = self.fresh_name("v");
        block.push(Variable::new(Type::ray_desc(), &name, ExprKind::List(parts).into()).into());
        self.declare(&name, &Type::ray_desc(), true);
        Expr::name(name)
    }

    pub fn trace_ray(&mut self) -> Option<Block> {
        let (payload, mut block) = (self.types.payload.clone().filter(|_| self.context.in_main)?, Vec::new());
        let holders: Vec<Type> =
            self.types.structs.iter().filter(|ty| holds(ty, &payload, Access::Pass)).cloned().collect();
        let holder = self.entropy.choose(&holders)?;
        let holder = if self.entropy.percent(20) { holder.array(2) } else { holder };
        let variable = self.variable_holding(&payload, Access::Pass, |variable| variable.home == Home::Local);
        let variable = variable.unwrap_or_else(|| self.declaration(&holder, false, &mut block));
        let mut arguments = vec![self.resources.global(Name::Scene)];
        arguments.extend([0, 255, 0, 1, 0].map(Expr::int));
        arguments.extend([self.sound_ray(&mut block), self.path(&variable, &payload, Access::Pass, 1)]);
        block.push(Expr::call("TraceRay", arguments).into());
        Some(block)
    }

    pub fn ray_query(&mut self) -> Option<Block> {
        if !self.dialect.has_model_6(5)
            || !self.settings.ray_queries
            || self.context.repeats > 4
            || !self.likes(Feature::BuiltinStructs, "ray queries", 25)
        {
            return None;
        }
        let flag = self.entropy.pick([
            "RAY_FLAG_NONE",
            "RAY_FLAG_FORCE_OPAQUE",
            "RAY_FLAG_CULL_NON_OPAQUE",
            "RAY_FLAG_SKIP_PROCEDURAL_PRIMITIVES",
        ]);
        let (declarator, mut block) =
            (Declarator::new(Path::applied("RayQuery", [flag.into()]), self.fresh_name("query")), Vec::new());
        let query = || Expr::name(&declarator.name);
        let stored =
            self.variable_holding(&Type::ray_desc(), Access::Read, |variable| variable.is_in_memory());
        let ray = match stored {
            Some(variable) => self.path(&variable, &Type::ray_desc(), Access::Read, 1),
            None => self.exact_value(&Type::ray_desc(), 1),
        };
        let sound = self.sound_ray(&mut block);
        let arguments = [self.resources.global(Name::Scene), Expr::int(0), Expr::int(255), ray];
        let guard =
            Guard::Confine(vec![Limit::Keep, Limit::Keep, Limit::Keep, Limit::Keep, Limit::Replace(sound)]);
        block.push(Variable { constant: false, declarator: declarator.clone(), initializer: None }.into());
        block.push(self.risky(query().method("TraceRayInline", arguments), guard).into());
        let proceed = query().method("Proceed", []);
        block.push(match self.entropy.range(0..=2) {
            0 => proceed.into(),
            1 => StmtKind::While { condition: proceed, body: Vec::new() }.into(),
            _ => {
                let (name, parameter) =
                    (self.fresh_name("finish"), Parameter::new(Direction::InOut, declarator.clone()));
                self.items.push(Item::Function(Function::new(
                    Declarator::new(Type::Void, &name),
                    vec![parameter],
                    vec![proceed.into()],
                )));
                Expr::call(name, [query()]).into()
            }
        });
        block.extend(self.query_results(&query()));
        Some(block)
    }

    fn query_results(&mut self, query: &Expr) -> Block {
        let ask = |name: &str| query.clone().method(name, []);
        let mut block = Vec::new();
        if self.entropy.percent(40) {
            let (name, width) =
                self.entropy.pick([("WorldRayOrigin", 3), ("WorldRayDirection", 3), ("RayTMin", 1)]);
            block.push(self.declaration_of(&Scalar::Float.times(width), ask(name)));
        }
        let result = self.fresh_name("v");
        block.push(Variable::new(Type::UINT, &result, ask("CommittedStatus")).into());
        let triangle = ask("CommittedPrimitiveIndex").binary(BinaryOp::Add, Expr::uint(2));
        let mut accept = vec![Expr::name(&result).assign(None, triangle).into()];
        if self.context.in_main && self.entropy.percent(50) {
            accept.extend(self.store_words(Name::Estimates, Expr::call("asuint", [ask("CommittedRayT")]), 1));
        }
        let condition = Expr::name(&result).binary(BinaryOp::Equal, Expr::name("COMMITTED_TRIANGLE_HIT"));
        block.push(StmtKind::If { condition, accept, reject: Vec::new() }.into());
        self.declare(&result, &Type::UINT, true);
        block
    }
}
