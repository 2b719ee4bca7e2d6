//! The kinds of entry point that a frame can make of a compute shader.

use model::Profile;

use crate::entropy::Entropy;

/// The grammar's conditions have these names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum Stage {
    Vertex,
    Geometry,
    Hull,
    Domain,
    Mesh,
    Amplification,
    Node,
    Raygeneration,
    Closesthit,
    Anyhit,
    Miss,
    Intersection,
    Callable,
    /// A library's exported function.
    Export,
}

/// With the likelier ones repeated. Few programs have the shader model of a node.
const STAGES: [Stage; 27] = {
    use Stage::*;
    [
        Vertex,
        Vertex,
        Vertex,
        Geometry,
        Geometry,
        Hull,
        Hull,
        Domain,
        Domain,
        Mesh,
        Mesh,
        Amplification,
        Node,
        Node,
        Node,
        Node,
        Node,
        Node,
        Node,
        Node,
        Raygeneration,
        Closesthit,
        Anyhit,
        Miss,
        Intersection,
        Callable,
        Export,
    ]
};

impl Stage {
    /// One that this `profile` is for. With `is_open`, only its shader model counts.
    pub fn draw(
        entropy: &mut Entropy<'_, '_>,
        profile: &Profile,
        is_open: bool,
        has_dxil: bool,
    ) -> Option<Self> {
        let fits = |stage: &Self| {
            stage.is_in_model(profile)
                && (is_open || stage.profile() == profile.stage)
                && (has_dxil || !stage.is_only_for_dxil())
        };
        entropy.choose(&Vec::from_iter(STAGES.into_iter().filter(fits)))
    }

    pub fn exists_for(profile: &Profile) -> bool {
        STAGES.iter().any(|stage| stage.is_in_model(profile) && stage.profile() == profile.stage)
    }

    /// Vulkan links no functions, and its work graphs are a provisional extension.
    pub fn is_only_for_dxil(self) -> bool {
        matches!(self, Self::Node | Self::Export)
    }

    fn is_in_model(self, profile: &Profile) -> bool {
        match self.profile() {
            _ if self == Self::Node => profile.at_least(6, 8),
            "lib" => profile.at_least(6, 3),
            "ms" | "as" => profile.at_least(6, 5),
            _ => true,
        }
    }

    /// The start of its profile's name.
    pub fn profile(self) -> &'static str {
        match self {
            Self::Vertex => "vs",
            Self::Geometry => "gs",
            Self::Hull => "hs",
            Self::Domain => "ds",
            Self::Mesh => "ms",
            Self::Amplification => "as",
            Self::Node
            | Self::Raygeneration
            | Self::Closesthit
            | Self::Anyhit
            | Self::Miss
            | Self::Intersection
            | Self::Callable
            | Self::Export => "lib",
        }
    }

    /// Whether it runs in groups of threads, and so keeps the core's `[numthreads]` and parameters.
    pub fn has_groups(self) -> bool {
        matches!(self, Self::Mesh | Self::Amplification | Self::Node)
    }

    /// How many times the interpreter is to run it.
    pub fn draw_threads(self, entropy: &mut Entropy<'_, '_>) -> u32 {
        match self {
            Self::Vertex | Self::Domain => model::signature::INVOCATIONS,
            Self::Geometry => entropy.pick([1, 1, 2, 3]),
            Self::Hull => entropy.pick([1, 3, 4]),
            _ if self.has_groups() => entropy.pick([1, 4, 4, 8]),
            _ => 1,
        }
    }
}
