//! DXC's documented limits. docs/excuses.md lists them by name, and a test holds the two together.

use model::{Format, Stage};
use oracles::excuses::{Diagnostic, Excuse, Grounds, Versions, release_numbers, undefined_behaviour};

/// The first release of DXC with each shader model after 6.6, newest first. They are from its release notes.
const DXC_MODELS: [(&str, u8); 3] = [("1.9.2602", 9), ("1.8.2403", 8), ("1.7.2207", 7)];
/// Every build of DXC that can be installed has this shader model.
const DXC_OLDEST_MODEL: u8 = 5;

const DXC: Excuse = Excuse::of(Stage::Dxc);
const DXIL: Excuse = Excuse { back_end: Some(Format::Dxil), ..DXC };
const DXC_SPIRV: Excuse = Excuse { back_end: Some(Format::Spirv), ..DXC };

pub(super) const EXCUSES: &[Excuse] = &[
    Excuse {
        name: "dxc-later-profile",
        reason: "The shader model came with a later DXC.",
        source: "DXC's release notes",
        phrases: &["invalid profile", "unknown shader module"],
        grounds: Grounds::Holds(is_later_profile),
        ..DXC
    },
    Excuse {
        name: "dxc-unknown-flag",
        reason: "This build of DXC does not have one of the case's flags.",
        source: "DXC, `HLSLOptions.cpp`",
        phrases: &[
            "unknown argument",
            "unknown hlsl version",
            "unknown spir-v target environment",
            "is not supported with -spirv",
            "use --help for a list of valid flags",
        ],
        grounds: Grounds::Holds(names_a_flag),
        ..DXC
    },
    Excuse {
        name: "dxc-later-name",
        versions: Versions::Before("1.9.2602"),
        reason: "The type or the intrinsic came with a later DXC.",
        source: "DXC's release notes",
        phrases: &[
            "unknown type name",
            "no template named",
            "use of undeclared identifier",
            "no member named",
        ],
        grounds: Grounds::Holds(is_later_builtin_name),
        ..DXC
    },
    Excuse {
        name: "dxc-templated-access-type",
        versions: Versions::Before("1.9.2602"),
        reason: "A templated `Load` or `Store` takes no enum and no matrix of `bool`.",
        source: "DXC, `DiagnosticSemaKinds.td`",
        phrases: &["must be a single numeric type"],
        grounds: Grounds::Holds(|error| {
            error.line_has(&["Load", "Store"]) && error.source_has(&["enum", "bool"])
        }),
        ..DXC
    },
    Excuse {
        name: "dxil-precise-minimum-precision",
        reason: "A value of minimum precision cannot be precise.",
        source: "DXIL.rst, INSTR.MINPRECISIONNOTPRECISE",
        phrases: &["marked precise may not refer to minprecision"],
        grounds: Grounds::Holds(|error| error.is_precise_with_minimum_precision()),
        ..DXIL
    },
    Excuse {
        name: "dxil-undefined-value",
        reason: "An undefined value may reach the instruction.",
        source: "DXIL.rst, INSTR.NOREADINGUNINITIALIZED and INSTR.UNDEFINEDVALUEFORUAVSTORE",
        phrases: &["initialized", "undefined value"],
        grounds: Grounds::UndefinedBehaviour(undefined_behaviour::undefined_value),
        ..DXIL
    },
    Excuse {
        name: "dxil-division-by-zero",
        reason: "The divisor may be zero.",
        source: "DXIL.rst, INSTR.NOIDIVBYZERO and INSTR.NOUDIVBYZERO",
        phrases: &["by zero"],
        grounds: Grounds::UndefinedBehaviour(undefined_behaviour::division_by_zero),
        ..DXIL
    },
    Excuse {
        name: "dxil-endless-loop",
        reason: "A loop may never end.",
        source: "DXIL.rst, FLOW.DEADLOOP",
        phrases: &["loop must have break"],
        grounds: Grounds::UndefinedBehaviour(undefined_behaviour::endless_loop),
        ..DXIL
    },
    Excuse {
        name: "dxc-index-out-of-range",
        reason: "The index may be out of range.",
        source: "DXIL.rst, INSTR.INBOUNDSACCESS",
        phrases: &["out-of-bounds", "out of bounds"],
        grounds: Grounds::UndefinedBehaviour(undefined_behaviour::index_out_of_range),
        ..DXC
    },
    Excuse {
        name: "dxil-outside-constant-buffer",
        reason: "The index is out of range.",
        source: "DXIL.rst, INSTR.CBUFFEROUTOFBOUND",
        phrases: &["access out of bound"],
        grounds: Grounds::UndefinedBehaviour(undefined_behaviour::access_outside_constants),
        ..DXIL
    },
    Excuse {
        name: "spirv-no-vulkan-equivalent",
        reason: "Vulkan has nothing like this intrinsic or method, or it is deprecated.",
        source: "DXC's SPIR-V.rst, Unsupported HLSL Features",
        phrases: &["no equivalent for", "unimplemented", "deprecated"],
        grounds: Grounds::LineHas(&[
            "GatherCmpGreen",
            "GatherCmpBlue",
            "GatherCmpAlpha",
            "GetRenderTargetSampleCount",
            "GetRenderTargetSamplePosition",
            "abort",
            "tex2D",
            "tex2Dbias",
            "tex2Dgrad",
            "tex2Dlod",
        ]),
        ..DXC_SPIRV
    },
    Excuse {
        name: "spirv-later-intrinsic",
        versions: Versions::Before("1.9.2602"),
        reason: "The SPIR-V back end got this intrinsic in a later DXC.",
        source: "DXC, `SpirvEmitter::processIntrinsicCallExpr`",
        phrases: &["intrinsic function unimplemented"],
        grounds: Grounds::Holds(is_later_intrinsic),
        ..DXC_SPIRV
    },
    Excuse {
        name: "spirv-32-bit-only",
        reason: "For SPIR-V, `firstbithigh` and `firstbitlow` take only 32-bit integers.",
        source: "GLSL.std.450, FindILsb, FindSMsb and FindUMsb",
        phrases: &["is currently limited to 32-bit"],
        grounds: Grounds::LineHas(&["firstbithigh", "firstbitlow"]),
        ..DXC_SPIRV
    },
];

/// The newest shader model of a build that a user added is not known, so any after the oldest may be new to it.
fn is_later_profile(error: &Diagnostic<'_>) -> bool {
    let version = error.refusal.tool.version.as_deref();
    let is_at_least = |release| version.and_then(release_numbers) >= release_numbers(release);
    let newest = DXC_MODELS
        .iter()
        .find(|(release, _)| is_at_least(release))
        .map_or(DXC_OLDEST_MODEL, |(_, model)| *model);
    let profile = &error.case().flags.profile;
    let is_for_dxc =
        ["cs", "ps", "vs", "gs", "hs", "ds", "ms", "as", "lib"].contains(&profile.stage.as_str());
    profile.at_least(6, newest + 1) || !is_for_dxc || (profile.is_library() && profile.major < 6)
}

/// The flag must be one of the case's own. Those that a pipeline adds are known to work on the build.
fn names_a_flag(error: &Diagnostic<'_>) -> bool {
    let words = error.case().flags.options.iter().flatten();
    let mut parts = words.flat_map(|word| word.trim_start_matches(['-', '/']).split('='));
    parts.any(|part| !part.is_empty() && part != "spirv" && error.refusal.diagnostics.contains(part))
}

/// A name that the shader uses without declaring it, and that some newer build knows.
fn is_later_builtin_name(error: &Diagnostic<'_>) -> bool {
    let refusal = error.refusal;
    let Some(name) = error.quoted() else { return false };
    refusal.is_valid
        && !refusal.older_compiles
        && error.line_has(&[name])
        && !refusal.reference.declares(name)
}

/// The starts of the names of those that came to the SPIR-V back end after its first release. It gives the same error when
/// it mishandles one form of an old intrinsic, which is a fault.
const LATE_INTRINSICS: &[&str] = &[
    "and",
    "or",
    "select",
    "asfloat16",
    "asint16",
    "asuint16",
    "dot2add",
    "dot4add_",
    "pack_",
    "unpack_",
    "isnormal",
    "IsHelperLane",
    "QuadAny",
    "QuadAll",
    "WaveMatch",
    "WaveMultiPrefix",
    "GetAttributeAtVertex",
    "EvaluateAttribute",
    "InterlockedCompareStoreFloat",
    "InterlockedCompareExchangeFloat",
    "AddUint64",
    "Barrier",
    "DebugBreak",
];

/// The error reads "NAME intrinsic function unimplemented".
fn is_later_intrinsic(error: &Diagnostic<'_>) -> bool {
    let name =
        error.message.split_once(" intrinsic function").and_then(|(start, _)| start.rsplit(' ').next());
    let is_late = |name: &str| LATE_INTRINSICS.iter().any(|start| name.starts_with(start));
    !error.refusal.older_compiles && name.is_some_and(|name| is_late(name) && error.line_has(&[name]))
}
