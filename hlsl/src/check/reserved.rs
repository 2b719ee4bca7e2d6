//! Names that DXC or FXC keeps for itself.

use std::sync::LazyLock;

use super::Rules;
use crate::syntax::Span;

const WORDS: &str = "asm asm_fragment attributes auto catch center centroid char compile compile_fragment \
    const_cast decl delete dynamic_cast explicit friend fxgroup goto indices line lineadj linear long mutable new \
    nointerpolation noperspective packoffset pass payload pixelfragment pixelshader point primitives private \
    protected public register reinterpret_cast sample sampler shared short signed snorm stateblock \
    stateblock_state static_cast string technique10 technique11 texture throw triangle triangleadj try typename \
    union unorm vertexfragment vertexshader vertices virtual void \
matrix sizeof this vector";

/// Each also with a size, as in `half3x2`.
const SCALARS: &str =
    "bool double dword float half int uint min10float min12int min16float min16int min16uint";

/// The names of built-in objects start with these.
const OBJECTS: &str = "AppendStructured BlendState Buffer BuiltIn ByteAddress ComputeShader ConstantBuffer \
    ConsumeStructured DepthStencil DomainShader GeometryShader HullShader InputPatch LineStream NULL OutputPatch \
    PixelShader PointStream RW RasterizerOrdered RasterizerState RayDesc RayQuery Raytracing RenderTargetView \
    SamplerComparisonState SamplerState StructuredBuffer Texture TriangleStream VertexShader sampler1D sampler2D \
    sampler3D samplerCUBE sampler_state texture1D texture2D texture3D textureCUBE __";

/// Split once, since every name of every program is looked up.
static LISTS: LazyLock<[Vec<&str>; 3]> =
    LazyLock::new(|| [WORDS, SCALARS, OBJECTS].map(|list| list.split(' ').collect()));

pub(super) fn is_object(name: &str) -> bool {
    let [.., objects] = &*LISTS;
    objects.iter().any(|object| name.starts_with(object))
}

impl Rules<'_> {
    pub(super) fn check_name(self, name: &str, span: Span) {
        let is_size = |rest: &str| {
            rest.is_empty()
                || (rest.starts_with(char::is_numeric)
                    && rest.chars().all(|c| c.is_numeric() || "x_t".contains(c)))
        };
        let [words, scalars, _] = &*LISTS;
        let reserved = words.iter().any(|word| word.eq_ignore_ascii_case(name))
            || scalars.iter().any(|scalar| name.strip_prefix(scalar).is_some_and(is_size))
            || is_object(name);
        if reserved || name.contains('$') {
            self.doubt(span, format!("the name `{name}`, which may be reserved"));
        }
    }
}
