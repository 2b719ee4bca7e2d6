//! A case's flags, as each of DXC's back ends needs them.

use model::{Case, Flags, Profile, RegisterClass};

/// The options that only the SPIR-V back end takes start with one of these.
const SPIRV_OPTIONS: [&str; 5] = ["-spirv", "-fspv-", "-fvk-", "-vkbr", "-Oconfig"];
/// Beside the shifts, these options choose bindings.
const BINDING_OPTIONS: [&str; 3] = ["-fvk-bind-register", "-vkbr", "-fvk-bind-globals"];
const RECONVERGENCE: &str = "-fspv-enable-maximal-reconvergence";

#[derive(Clone, Copy)]
pub(super) enum Target {
    Dxil,
    /// SPIR-V with the layout and the bindings that the executor needs.
    Spirv {
        reconverge: bool,
    },
    /// SPIR-V with the case's flags alone.
    SpirvAsStated,
}

/// All of the command line but the files.
pub(super) fn arguments(case: &Case, target: Target) -> Vec<String> {
    // Only DXC's own program takes this one, and its library refuses it.
    let mut flags = case.flags.without(|option| option == ["-nologo"]);
    if flags.profile.major < 6 && flags.profile.stage.ends_with('s') {
        // A shader for FXC keeps FXC's meaning of `&&` and `?:`.
        if flags.option("-HV").is_none() {
            flags.push(&["-HV", "2018"]);
        }
        flags.profile = Profile::new(&flags.profile.stage, 6, 0);
    }
    match target {
        Target::Dxil => remove(&mut flags, &SPIRV_OPTIONS),
        Target::Spirv { reconverge } => add_flags_for_executing(&mut flags, case, reconverge),
        Target::SpirvAsStated => {}
    }
    flags.words()
}

fn starts_with(option: &[String], prefix: &str) -> bool {
    option.first().is_some_and(|name| name.starts_with(prefix))
}

fn remove(flags: &mut Flags, prefixes: &[&str]) {
    flags.options.retain(|option| !prefixes.iter().any(|prefix| starts_with(option, prefix)));
}

/// Adds `default`, unless the case has an option that starts with `family`.
fn add_default(flags: &mut Flags, family: &str, default: &str) {
    if !flags.options.iter().any(|option| starts_with(option, family)) {
        flags.push(&[default]);
    }
}

fn add_flags_for_executing(flags: &mut Flags, case: &Case, reconverge: bool) {
    // Vulkan 1.1 is the oldest with wave operations. Rays, meshes and strict floats need 1.2.
    let needs_vulkan_1_2 = ["lib", "ms", "as"].contains(&flags.profile.stage.as_str())
        || flags.option("-Gis").is_some()
        || case.texts().any(|text| text.contains("RayQuery"));
    let environment = if needs_vulkan_1_2 { "vulkan1.2" } else { "vulkan1.1" };
    add_default(flags, "-spirv", "-spirv");
    add_default(flags, "-fspv-target-env", &format!("-fspv-target-env={environment}"));
    // Without this layout, a `float3` member of a templated load is padded.
    if !["-fvk-use-gl-layout", "-fvk-use-scalar-layout"].iter().any(|layout| flags.option(layout).is_some()) {
        add_default(flags, "-fvk-use-dx-layout", "-fvk-use-dx-layout");
    }
    if reconverge {
        add_default(flags, RECONVERGENCE, RECONVERGENCE);
    }
    // The bindings are ours to choose, since inputs are matched by register.
    remove(flags, &BINDING_OPTIONS);
    for class in RegisterClass::ALL {
        let shift = format!("-fvk-{}-shift", class.letter());
        remove(flags, &[&shift]);
        flags.push(&[&shift, &class.first_binding().to_string(), "all"]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn line(flags: &str, target: Target) -> String {
        arguments(&Case::bare("", Flags::parse(flags.split(' ')).unwrap()), target).join(" ")
    }

    #[test]
    fn each_back_end_gets_only_its_own_flags() {
        assert_eq!(
            line("-T cs_5_0 -spirv -fvk-b-shift 1 0 -Od", Target::Dxil),
            "-T cs_6_0 -E main -Od -HV 2018"
        );
        let spirv = line(
            "-T cs_6_0 -fspv-target-env=vulkan1.2 -fvk-b-shift 1 0",
            Target::Spirv { reconverge: false },
        );
        let start =
            "-T cs_6_0 -E main -fspv-target-env=vulkan1.2 -spirv -fvk-use-dx-layout -fvk-b-shift 0 all";
        assert!(spirv.starts_with(start), "{spirv}");
    }
}
