//! What makes one candidate smaller than another.

use hlsl::syntax::{Argument, Direction, Expr, ExprKind, Function, Item, Literal, Path, Stmt, StmtKind};
use hlsl::{Scalar, Type};
use model::Content;

use crate::draft::Draft;

/// Compared in order: the program's weight, the numbers in it, the inputs' bulk, and the text's length. Every step
/// lowers it, so reduction ends.
pub(crate) type Cost = (usize, u128, usize, usize);

impl Draft {
    pub fn cost(&mut self) -> Cost {
        let (mut weight, mut numbers) = (self.flags.options.len(), u128::from(self.flags.profile.minor));
        // This outweighs the locals that stand in for a stage's parameters.
        weight += if crate::passes::has_frame(&self.flags) { 200 } else { 0 };
        weight += self.module.items.iter().map(item_weight).sum::<usize>();
        for function in self.module.functions() {
            weight += function_weight(function);
            for argument in function.attributes.iter().flat_map(|attribute| &attribute.arguments) {
                numbers += if let &Argument::Number(size) = argument { size.into() } else { 0 };
            }
        }
        self.module.walk_declarators(&mut |declarator| {
            weight += 2 + Type::builtin(&declarator.ty.name).map_or(20, |ty| ty.size())
        });
        self.module.walk_paths(&mut |path| weight += path_weight(path));
        self.module.walk_statements(&mut |statement| weight += statement_weight(statement));
        self.module.walk_expressions(&mut |expr| {
            weight += expression_weight(expr);
            numbers += match expr.kind {
                ExprKind::Literal(Literal::Integer(value, suffix)) => {
                    u128::from(value) + u128::from(suffix.is_some_and(is_unusual))
                }
                ExprKind::Literal(Literal::Float(value, suffix)) => {
                    u128::from(value != 0.0 && value != 1.0) + u128::from(suffix.is_some_and(is_unusual))
                }
                _ => 0,
            };
        });
        let bulk =
            self.inputs.iter().flat_map(|inputs| &inputs.resources).map(|resource| match &resource.content {
                Content::Constants(buffer) | Content::Buffer(buffer) | Content::RwBuffer(buffer) => {
                    buffer.words.iter().map(|&word| 1 + usize::from(word != 0)).sum()
                }
                Content::Texture(texture) | Content::RwTexture(texture) => texture.words.len(),
                Content::Sampler(_) | Content::Scene(_) => 1,
            });
        let wave_size = self.inputs.iter().filter_map(|inputs| inputs.wave_size).count();
        let groups: usize =
            self.inputs.iter().flat_map(|inputs| inputs.groups).map(|count| count as usize).sum();
        (weight, numbers, bulk.sum::<usize>() + wave_size + groups, hlsl::syntax::print(&self.module).len())
    }
}

pub(crate) fn is_unusual(kind: Scalar) -> bool {
    kind.bits() != 32
}

fn item_weight(item: &Item) -> usize {
    match item {
        Item::Namespace(_, items) => 8 + items.iter().map(item_weight).sum::<usize>(),
        Item::Struct(definition) => {
            let bit_fields = definition.members.iter().filter(|member| member.bits.is_some()).count();
            // Enough that a free function, which spells out its object, is lighter than a method.
            16 + 30 * (definition.template.len() + usize::from(definition.base.is_some()))
                + 3 * bit_fields
                + 120 * definition.methods.len()
        }
        Item::Enum(definition) => 30 + definition.values.len(),
        Item::Typedef(_) => 60,
        _ => 16,
    }
}

fn function_weight(function: &Function) -> usize {
    let parameters =
        function.parameters.iter().map(|parameter| 16 + usize::from(parameter.direction != Direction::In));
    24 + 30 * function.template.len() + parameters.sum::<usize>()
}

fn path_weight(path: &Path) -> usize {
    let unusual = Type::builtin(&path.name).and_then(|ty| ty.component()).is_some_and(is_unusual);
    let dimensions =
        path.dimensions.iter().map(|length| 8 + length.number().unwrap_or(16) as usize).sum::<usize>();
    dimensions + usize::from(unusual) + usize::from(path.order.is_some()) + path.arguments.len()
}

fn statement_weight(statement: &Stmt) -> usize {
    let own = match &statement.kind {
        StmtKind::Switch { cases, .. } => cases.iter().map(|case| 4 + case.labels.len()).sum(),
        StmtKind::For { .. } | StmtKind::While { .. } | StmtKind::DoWhile { .. } => 8,
        StmtKind::Declare(variable) => usize::from(variable.constant),
        _ => 0,
    };
    6 + statement.attributes.len() + own
}

fn expression_weight(expr: &Expr) -> usize {
    match &expr.kind {
        ExprKind::Literal(_) | ExprKind::Unary(..) | ExprKind::Cast(..) => 1,
        ExprKind::Call(path, _) if Type::builtin(&path.name).is_some() => 1,
        // More than a vector of negative constants.
        ExprKind::Name(_) | ExprKind::Call(..) => 10,
        // A narrower store needs a swizzle, and must still come out lighter.
        ExprKind::Method { name, .. } if name.name.ends_with(char::is_numeric) => 5,
        ExprKind::Assign(Some(_), ..) => 4,
        _ => 2,
    }
}
