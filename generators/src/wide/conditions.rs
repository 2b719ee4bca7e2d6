//! The conditions under which a production applies.

use hlsl::Scalar;

use super::expansion::{Expansion, Stop};
use crate::resources::Name;

/// A rule is `shallow` until it stands inside itself so many times.
const SHALLOW: usize = 3;
/// In percent. So many wide programs may have what the wide check declines, and are then only compiled.
const UNCHECKED_SHARE: u32 = 40;

impl Expansion<'_, '_, '_> {
    /// `condition` is `a,b` for either, `!a,b` for neither, `Name=x,y` for a variable's value, or `once=key`.
    pub(super) fn holds(&mut self, condition: &str) -> Result<bool, Stop> {
        if let Some(opposite) = condition.strip_prefix('!') {
            return Ok(!self.holds(opposite)?);
        }
        match condition.split_once('=') {
            Some(("once", key)) => Ok(!self.generator.additions.keys.contains(key)),
            Some((variable, values)) => {
                let value = self.variables.get(variable).map_or("", String::as_str);
                Ok(values.split(',').any(|wanted| wanted == value))
            }
            None => {
                let mut holds = false;
                for name in condition.split(',') {
                    holds |= self.is_so(name)?;
                }
                Ok(holds)
            }
        }
    }

    fn is_so(&mut self, name: &str) -> Result<bool, Stop> {
        let generator = &mut *self.generator;
        let (dialect, context) = (&generator.dialect, &generator.context);
        let is_outermost = context.nesting == 0 && !context.can_break;
        let depth = || self.open_rules.iter().filter(|&rule| Some(rule) == self.open_rules.last()).count();
        Ok(match name {
            _ if let Some(Ok(minor)) = name.strip_prefix("6.").map(str::parse) => dialect.has_model_6(minor),
            "2021" => dialect.is_hlsl_2021(),
            "half" => dialect.kinds.contains(&Scalar::Half),
            "int64" => dialect.kinds.contains(&Scalar::Int64),
            "double" => dialect.kinds.contains(&Scalar::Double),
            "min16" => dialect.kinds.contains(&Scalar::Min16Float),
            "direct3d" => dialect.has(crate::Feature::Direct3d),
            "vulkan" => dialect.has(crate::Feature::Vulkan),
            "direct3d-layout" => dialect.direct3d_layout,
            "ray-queries" => generator.settings.ray_queries,
            "library" => dialect.ends_as_library(),
            "groups" => dialect.has_groups(),
            "has-scene" => generator.resources.uses(Name::Scene),
            "outermost" => is_outermost,
            // No thread has left, so all of the group come here.
            "uniform" => is_outermost && dialect.has_groups() && generator.keeps_all_threads(),
            "quads" => dialect.has_groups() && dialect.has_model_6(6) && generator.dispatch.has_quads(),
            "top" => depth() == 1,
            "shallow" => depth() <= SHALLOW,
            "unchecked" => {
                dialect.stage == Some(super::Stage::Node) || generator.habit("unchecked", UNCHECKED_SHARE)
            }
            "compute" | "pixel" | "vertex" | "geometry" | "hull" | "domain" | "mesh" | "amplification"
            | "node" | "raygeneration" | "closesthit" | "anyhit" | "miss" | "intersection" | "callable"
            | "export" => dialect.stage_name() == name,
            _ => return Err(Stop::Mistake(format!("`{name}` is no condition"))),
        })
    }
}
