//! Writes a case as a test that llvm/offload-test-suite runs as it is.
//!
//! Our own tests have that format too, but lean on the flags that our pipelines add, and on kinds of resource that only we
//! know. Upstream's `lit.cfg.py` adds nothing but `-spirv -fspv-target-env=vulkan1.3`, and only for Vulkan.

use std::collections::{BTreeMap, BTreeSet};

use hlsl::syntax::{Argument, Attribute, Item};
use hlsl::{Construct, Unit};
use model::{Case, Content, Flags, Inputs, Outputs, Profile, Register, RegisterClass, Shape};

use super::quoting;
use super::write_test::{Dialect, write_test};

/// The constant buffer of the uniform globals.
const GLOBALS: &str = "$Globals";
const FEATURES: [(Construct, &str); 5] = [
    (Construct::Integer16, "Int16"),
    (Construct::Half, "Half"),
    (Construct::Integer64, "Int64"),
    (Construct::Double, "Double"),
    (Construct::RayQuery, "acceleration-structure"),
];

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum NotForUpstream {
    #[error("the case has no inputs")]
    NoInputs,
    #[error("it has no way to say {0}")]
    Lacks(String),
    #[error("the right outputs depend on the wave size, or are not known")]
    NoExpectedOutputs,
    #[error("our front end cannot read the shader, so its bindings are not known")]
    Unreadable,
}

/// `computed` has the right outputs of a run, for a case that does not state them.
pub fn to_upstream_test(case: &Case, computed: Option<&Outputs>) -> Result<String, NotForUpstream> {
    let inputs = case.inputs.as_ref().ok_or(NotForUpstream::NoInputs)?;
    if let Some(what) = beyond_upstream(case, inputs) {
        return Err(NotForUpstream::Lacks(what));
    }
    let unit = Unit::of(case).map_err(|_| NotForUpstream::Unreadable)?;
    let program = unit.typed().map_err(|_| NotForUpstream::Unreadable)?;
    if program.for_interpreter().is_some() {
        return Err(NotForUpstream::Lacks("what only our interpreter executes".into()));
    }
    let constructs = program.constructs();
    let expected = case.expected.as_ref().or(computed.filter(|_| !program.uses_waves()));
    let expected = expected.ok_or(NotForUpstream::NoExpectedOutputs)?;

    let mut flags = case.flags.without(Flags::is_own);
    if flags.profile.major < 6 {
        // A shader for FXC keeps FXC's meaning of `&&` and `?:`.
        if flags.option("-HV").is_none() {
            flags.push(&["-HV", "2018"]);
        }
        flags.profile = Profile::new(&flags.profile.stage, 6, 0);
    }
    let shifts = shifts(inputs);
    let for_vulkan = vulkan_flags(&flags, inputs, constructs, program.uses_waves(), &shifts);
    let flags = flags.without(is_for_vulkan);
    let mut command = quoting::spelled(&flags).replace('%', "%%");
    if !for_vulkan.is_empty() {
        command += &format!(" %if Vulkan %{{ {} %}}", for_vulkan.join(" "));
    }

    let mut requires: Vec<String> = FEATURES
        .iter()
        .filter(|(construct, _)| constructs.contains(construct))
        .map(|(_, name)| (*name).into())
        .collect();
    if flags.profile.minor >= 6 {
        requires.push(format!("SM_6_{}", flags.profile.minor));
    }
    if program.uses_waves() {
        requires.push("!Vulkan || VK_KHR_shader_maximal_reconvergence".into());
    }
    let mut test = Case { flags, expected: Some(expected.clone()), ..case.clone() };
    test.terms.requires.extend(requires.iter().filter_map(|condition| condition.parse().ok()));
    test.terms.requires.dedup();
    if unit.declarations().registers_by_name().is_some() {
        test.source = with_registers(unit.module.clone(), inputs);
        test.includes = model::Includes::new();
    }
    write_test(&test, &Dialect { flags: command, shifts })
        .ok_or(NotForUpstream::Lacks("flags with a line break".into()))
}

/// Names something of the case that upstream's `Pipeline.h` or its compilers lack.
fn beyond_upstream(case: &Case, inputs: &Inputs) -> Option<String> {
    if case.flags.profile.is_direct3d9() {
        return Some(format!("the profile {}", case.flags.profile));
    }
    for resource in &inputs.resources {
        if let Content::Texture(texture) | Content::RwTexture(texture) = &resource.content
            && matches!(texture.shape, Shape::Array | Shape::Cube)
        {
            return Some(format!("a {}", texture.shape.type_name()));
        }
        // Each space is a descriptor set of Vulkan's, and upstream has no empty ones.
        if resource.space != 0 && resource.register() != Register::PUSH_CONSTANTS {
            return Some(format!("a resource in the descriptor heap or in space {}", resource.space));
        }
    }
    None
}

fn is_for_vulkan(option: &[String]) -> bool {
    ["-spirv", "-fspv-", "-fvk-", "-vkbr", "-Oconfig"].iter().any(|start| option[0].starts_with(start))
}

/// DXC gives each resource its register's number for a binding. Where two classes share a number, they are moved apart.
fn shifts(inputs: &Inputs) -> BTreeMap<RegisterClass, u32> {
    let registers = inputs.resources.iter().map(model::Resource::register);
    let registers: Vec<Register> =
        registers.filter(|&register| register != Register::PUSH_CONSTANTS).collect();
    let numbers: BTreeSet<u32> = registers.iter().map(|register| register.index).collect();
    if numbers.len() == registers.len() {
        return BTreeMap::new();
    }
    let step = numbers.last().map_or(0, |last| last.saturating_add(1));
    let classes: BTreeSet<RegisterClass> = registers.iter().map(|register| register.class).collect();
    (0..).zip(classes).skip(1).map(|(position, class)| (class, step.saturating_mul(position))).collect()
}

fn vulkan_flags(
    flags: &Flags,
    inputs: &Inputs,
    constructs: &BTreeSet<Construct>,
    uses_waves: bool,
    shifts: &BTreeMap<RegisterClass, u32>,
) -> Vec<String> {
    let is_kept = |option: &&Vec<String>| {
        let is_replaced = ["-spirv", "-fspv-target-env", "-fvk-bind", "-vkbr"]
            .iter()
            .any(|start| option[0].starts_with(start));
        is_for_vulkan(option) && !is_replaced && !option[0].ends_with("-shift")
    };
    let mut words: Vec<String> =
        flags.options.iter().filter(is_kept).map(|option| option.join(" ")).collect();
    let mut add_default = |family: &str, flag: &str| {
        if !words.iter().any(|word| word.starts_with(family)) {
            words.push(flag.into());
        }
    };
    if constructs.iter().any(|construct| construct.depends_on_layout())
        || inputs.resources.iter().any(|resource| resource.name == GLOBALS)
    {
        add_default("-fvk-use-", "-fvk-use-dx-layout");
    }
    if uses_waves {
        add_default("-fspv-enable-maximal", "-fspv-enable-maximal-reconvergence");
    }
    for (class, shift) in shifts {
        words.push(format!("-fvk-{}-shift {shift} 0", class.letter()));
    }
    if let Some(globals) = inputs.resources.iter().find(|resource| resource.name == GLOBALS) {
        words.push(format!(
            "-fvk-bind-globals {} 0",
            globals.index + shifts.get(&RegisterClass::Constants).unwrap_or(&0)
        ));
    }
    words
}

/// Prints the shader with the register of the inputs on each resource, since each compiler would choose its own.
fn with_registers(mut module: hlsl::syntax::Module, inputs: &Inputs) -> String {
    fn place(items: &mut [Item], inputs: &Inputs) {
        for item in items {
            let declarator = match item {
                Item::Namespace(_, items) => {
                    place(items, inputs);
                    continue;
                }
                Item::Global(variable) => &mut variable.declarator,
                Item::Buffer(declarator, _) | Item::Resource(declarator, _) => declarator,
                _ => continue,
            };
            declarator.attributes.retain(|attribute| attribute.name != "vk::binding");
            let is_named = |name: &str| {
                name.rsplit("::").next().map(|name| name.trim_end_matches("[0]")) == Some(&declarator.name)
            };
            let Some(resource) = inputs.resources.iter().find(|resource| is_named(&resource.name)) else {
                continue;
            };
            let register = resource.register();
            if let Item::Global(hlsl::syntax::Variable { declarator, .. }) | Item::Buffer(declarator, _) =
                item
                && register != Register::PUSH_CONSTANTS
            {
                declarator.suffixes.retain(|suffix| suffix.name != "register");
                let arguments = vec![Argument::Word(register.to_string())];
                declarator.suffixes.push(Attribute { name: "register".into(), arguments, doubled: false });
            }
        }
    }
    place(&mut module.items, inputs);
    hlsl::syntax::print(&module)
}
