//! For a compiler whose intrinsics are plain overloads, among which a scalar beside a vector is ambiguous.

use hlsl::syntax::{self, ExprKind, Module};
use hlsl::{Scalar, Type};
use model::Flags;

/// These give the type in which their arguments meet. Guards call them with scalars and bare numbers.
const MIXING: [&str; 4] = ["min", "max", "clamp", "select"];

/// Casts the arguments of those intrinsics to the type that they are converted to anyway.
pub(crate) fn cast_mixed_arguments(module: &mut Module, flags: &Flags) -> Result<(), hlsl::Error> {
    // The checker tells types by their place in a text.
    *module = syntax::parse(&syntax::print(module))?;
    let program = hlsl::check(module, flags)?;
    module.walk_expressions(&mut |expr| {
        let ExprKind::Call(callee, arguments) = &mut expr.kind else { return };
        let Some(result) = program.type_at(expr.span).filter(|_| MIXING.contains(&callee.name.as_str()))
        else {
            return;
        };
        for (at, argument) in arguments.iter_mut().enumerate() {
            let wanted = match result.numeric() {
                Some((_, width)) if at == 0 && callee.name == "select" => Type::Numeric(Scalar::Bool, width),
                _ if at == 0 && callee.name == "select" => continue,
                _ => result.clone(),
            };
            if program.type_at(argument.span) != Some(&wanted) {
                *argument = argument.take().cast(wanted);
            }
        }
    });
    Ok(())
}
